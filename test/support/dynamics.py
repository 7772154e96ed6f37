"""Bodies for the tests of dynamics, each with the same body built by Pinocchio."""

import numpy as np
import pinocchio as pin
import yaml

import scarakit


class Twins:
    """A body and its Pinocchio model, whose joints may stand in another order."""

    def __init__(self, body, model):
        self.body, self.model, self.data = body, model, model.createData()
        model.gravity.linear = np.array(body.gravity, dtype=float)
        names = [name for name in model.names if name != "universe"]
        self._q = np.concatenate([np.arange(body.nq)[body.q_slice(name)] for name in names])
        self._v = np.concatenate([np.arange(body.nv)[body.v_slice(name)] for name in names])
        self._back = np.argsort(self._v)

    @classmethod
    def from_urdf(cls, text, floating=False):
        root = [pin.JointModelFreeFlyer()] if floating else []
        body = scarakit.Body.from_urdf(text, floating=floating)
        return cls(body, pin.buildModelFromXML(text, *root))

    def load_model(self, link, payload):
        """Fix a payload to a link of Pinocchio's model only."""
        frame = self.model.frames[self.model.getFrameId(link)]
        # With numpy 1, pip gives Pinocchio 2, which has the older name.
        joint = frame.parentJoint if hasattr(frame, "parentJoint") else frame.parent
        self.model.appendBodyToJoint(joint, payload, frame.placement)

    def random_state(self, rng):
        q = pin.integrate(self.model, pin.neutral(self.model), rng.normal(size=self.model.nv))
        return q[np.argsort(self._q)], *rng.normal(0, 2, (2, self.model.nv))

    def moved(self, q, step):
        return pin.integrate(self.model, q[self._q], step[self._v])[np.argsort(self._q)]

    def torques(self, q, v, a):
        return pin.rnea(self.model, self.data, q[self._q], v[self._v], a[self._v])[self._back]

    def mass_matrix(self, q):
        upper = np.triu(pin.crba(self.model, self.data, q[self._q]))
        return (upper + np.triu(upper, 1).T)[np.ix_(self._back, self._back)]

    def energies(self, q, v):
        return (
            pin.computeKineticEnergy(self.model, self.data, q[self._q], v[self._v]),
            pin.computePotentialEnergy(self.model, self.data, q[self._q]),
        )


def random_tree(rng, size):
    """Branches, every kind of joint, and oblique axes, origins and inertias."""
    model, joints, links = pin.Model(), [], []
    kinds = ["floating", "revolute", "prismatic", "ball"]
    path = [0]
    for index in range(1, size + 1):
        del path[rng.integers(max(1, len(path) - 2), len(path) + 1) :]
        kind = kinds[index % 4]
        axis = rng.normal(size=3)
        axis /= np.linalg.norm(axis)
        origin = pin.exp6(rng.normal(0, 0.5, 6))
        spread = rng.normal(0, 0.2, (3, 3))
        inertia = np.trace(spread @ spread.T) * np.eye(3) - spread @ spread.T
        inertial = scarakit.Inertial(rng.uniform(0.1, 3), rng.normal(0, 0.2, 3), inertia)
        theirs = {
            "revolute": pin.JointModelRevoluteUnaligned(axis),
            "prismatic": pin.JointModelPrismaticUnaligned(axis),
            "ball": pin.JointModelSpherical(),
            "floating": pin.JointModelFreeFlyer(),
        }
        name, child = f"joint{index}", f"link{index}"
        model.addJoint(path[-1], theirs[kind], origin, name)
        mass = pin.Inertia(inertial.mass, inertial.center, inertia)
        model.appendBodyToJoint(index, mass, pin.SE3.Identity())
        joints.append(
            scarakit.Joint(name, kind, f"link{path[-1]}", child, origin.homogeneous, axis)
        )
        links.append(scarakit.Link(child, inertial))
        path.append(index)
    return Twins(scarakit.Body(joints, links), model)


def trunk_link(**keys):
    """A link of a trunk file."""
    link = {"actuator": "direct", "length": 0.04, "mass": 0.02, "inertia": [5e-6, 6e-6, 2e-6]}
    return {key: value for key, value in (link | keys).items() if value is not None}


def write_trunk(folder, *links, **keys):
    path = folder / "trunk.yaml"
    path.write_text(yaml.safe_dump({"links": list(links), **keys}, sort_keys=False))
    return path


def long_trunk(folder, size):
    links = [trunk_link(actuator=("direct", "inverse")[i % 2]) for i in range(size)]
    model = pin.Model()
    for index, link in enumerate(links):
        origin = pin.SE3(np.eye(3), np.array([0, 0, link["length"] if index else 0.0]))
        model.addJoint(index, pin.JointModelSpherical(), origin, f"actuator{index + 1}")
        center = np.array([0, 0, link["length"] / 2])
        mass = pin.Inertia(link["mass"], center, np.diag(link["inertia"]))
        model.appendBodyToJoint(index + 1, mass, pin.SE3.Identity())
    trunk = scarakit.Trunk.load(write_trunk(folder, *links, gravity=[0, 0, 9.81]))
    return Twins(trunk.body, model)
