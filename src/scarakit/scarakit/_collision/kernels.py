"""The compiled distances between upright prisms, and their check along a way.

Every shape is given as a *prism*: a convex polygon in the arm's plane, widened by a radius, between
two heights, and then rounded by a ball. An upright box, an upright cylinder and a sphere are
exactly that; any other shape lies within one. With h the polygons' distance and v the gap in
height, two prisms are sqrt(h^2 + v^2) apart. Where they overlap, the distance is minus the depth.

The check is *conservative advancement* (Mirtich, 1996). A pair that is d apart, and whose distance
can change by at most L for a unit of the way, cannot come within c before (d - c) / L. So it is
next looked at there, and nothing can slip between two looks. A SCARA's turning joints change only
h, and its slide only v. So three such bounds are kept, for d, h and v, and the longest counts.

The bookkeeping has these names:

- A *meter*, like a car's odometer, adds up the most that d, h or v can have changed along the way.
  Pairs that the joints move alike have one *motion*, and share its meters.
- A *look* measures a pair. Its *book* then records the meter readings up to which it is safe.
- A *segment* is the straight line between two rows of a way. It is taken in *windows*, in each of
  which only the pairs whose books run out are watched.
- A *doubt* is the place at which a prism that only bounds its shape has come too near.

`rest` holds the shapes' vertices with all joints at 0, and `now` the same after they have moved.
Both are (vertices, 3), in m.
"""

from __future__ import annotations

import math

import numpy as np

from scarakit._compile import kernel, part
from scarakit._geometry import Array, Indices

# The columns of a body: its joint, as it lies when all joints are 0.
PARENT, JOINT, GAIN, TURNS, AXIS, POINT, BODY_COLUMNS = 0, 1, 2, 3, 4, 7, 10
# Those of a shape. Its vertices are rows FIRST to FIRST + COUNT - 1, and the next is their centre.
BODY, FIRST, COUNT, RADIUS, HALF_HEIGHT, BALL, EXTENT, SHAPE_COLUMNS = range(8)
# Those of a pair. MOTION is its row in the rates; a pair is EXACT if both shapes are their prisms.
ONE, OTHER, MOTION, EXACT = range(4)

DIP = 3e-5  # m by which a distance may fall short between two looks; with none, they would not end
_DOUBT = 2e-4  # m; a prism that only bounds its shape must clear by this more, or coal decides
_FAR = 0.03  # m beyond the clearance, from which the polygons' outer circles are good enough
_CULPRITS = 8  # pairs that are remembered from one way to the next
_WINDOW = 0.03  # m of travel; a shorter window watches fewer pairs, but there are more windows
_RIPPLE = 4e-6  # m by which a fitted path may waver towards what it is already too near
_HUGE = 1e30  # stands for infinity, but has a reciprocal above 0, and gives no NaN
_NO_LENGTH = 1e-9  # m; a shorter edge has no direction


@part
def _place(bodies: Array, shapes: Array, rest: Array, q: Array, frames: Array, now: Array) -> None:
    """Move the vertices from `rest` to `now`, by the product of the joints' exponentials.

    Each body's frame is its parent's times its joint's displacement (R, t). A turn by the angle a
    about the unit axis w through the point p has, by Rodrigues' formula,

        R = cos(a) I + sin(a) [w]x + (1 - cos(a)) w w^T,    t = p - R p

    and a slide by a has R = I and t = a w. See Lynch and Park, Modern Robotics.
    """
    for b in range(1, len(bodies)):
        body, moved, turn = bodies[b], frames[b], frames[len(bodies)]
        value = body[GAIN] * q[int(body[JOINT])]
        x, y, z = body[AXIS], body[AXIS + 1], body[AXIS + 2]
        s, c = (math.sin(value), math.cos(value)) if body[TURNS] else (0.0, 1.0)
        k = 1 - c  # Rodrigues' formula
        turn[0, 0], turn[0, 1], turn[0, 2] = c + k * x * x, k * x * y - s * z, k * x * z + s * y
        turn[1, 0], turn[1, 1], turn[1, 2] = k * x * y + s * z, c + k * y * y, k * y * z - s * x
        turn[2, 0], turn[2, 1], turn[2, 2] = k * x * z - s * y, k * y * z + s * x, c + k * z * z
        for i in range(3):
            turned = _row_times(turn[i], body[POINT], body[POINT + 1], body[POINT + 2])
            turn[i, 3] = body[POINT + i] - turned if body[TURNS] else value * body[AXIS + i]
        above = frames[int(body[PARENT])]
        for i in range(3):
            for j in range(4):
                moved[i, j] = _row_times(above[i], turn[0, j], turn[1, j], turn[2, j])
            moved[i, 3] += above[i, 3]
    for shape in shapes:
        if not shape[BODY]:  # those that stand still come last
            break
        frame, first = frames[int(shape[BODY])], int(shape[FIRST])
        for n in range(first, first + int(shape[COUNT]) + 1):
            for i in range(3):
                now[n, i] = _row_times(frame[i], rest[n, 0], rest[n, 1], rest[n, 2]) + frame[i, 3]


@part
def _row_times(row: Array, x: float, y: float, z: float) -> float:
    return float(row[0] * x + row[1] * y + row[2] * z)


@part
def _from_edges(now: Array, first: int, count: int, other: int, others: int) -> tuple[float, float]:
    """Return the other polygon's widest separation from this one's edges, and least distance^2.

    The separation from an edge is how far outside its line the other's nearest vertex lies. Two
    convex polygons overlap unless an edge of one has a positive separation.
    """
    widest, least = -_HUGE, _HUGE
    for n in range(count):
        x, y = now[first + n, 0], now[first + n, 1]
        after = first + (n + 1) % count
        along_x, along_y = now[after, 0] - x, now[after, 1] - y
        length = math.sqrt(along_x * along_x + along_y * along_y)
        has_length, nearest = length > _NO_LENGTH, _HUGE
        along_x, along_y = (along_x / length, along_y / length) if has_length else (1.0, 0.0)
        for m in range(other, other + others):
            to_x, to_y = now[m, 0] - x, now[m, 1] - y
            outward, along = to_x * along_y - to_y * along_x, to_x * along_x + to_y * along_y
            beyond = along - min(max(along, 0.0), length)
            nearest, least = min(nearest, outward), min(least, outward * outward + beyond * beyond)
        if has_length:
            widest = max(widest, nearest)
    return widest, least


@part
def _gaps(a: Array, b: Array, now: Array, enough: float) -> tuple[float, float, float]:
    """The distance d of two prisms, and h and v. Beyond `enough`, they may be less than is true."""
    i, j, m, n = int(a[FIRST]), int(b[FIRST]), int(a[COUNT]), int(b[COUNT])
    balls = a[BALL] + b[BALL]
    v = abs(now[i + m, 2] - now[j + n, 2]) - a[HALF_HEIGHT] - b[HALF_HEIGHT]
    v -= abs(now[i, 2] - now[i + m, 2]) + abs(now[j, 2] - now[j + n, 2])  # a capsule may slope
    x, y = now[i + m, 0] - now[j + n, 0], now[i + m, 1] - now[j + n, 1]
    h = math.sqrt(x * x + y * y) - a[EXTENT] - b[EXTENT]
    if m + n > 2 and max(h, v) - balls < enough:
        (widest, least), (other_widest, other_least) = (
            _from_edges(now, i, m, j, n),
            _from_edges(now, j, n, i, m),
        )
        widest = max(widest, other_widest)  # by the theorem of the separating axis
        h = widest if -_HUGE < widest < 0 else math.sqrt(min(least, other_least))
        h -= a[RADIUS] + b[RADIUS]
    return _apart(h, v) - balls, h - balls, v - balls


@part
def _apart(h: float, v: float) -> float:
    """Combine a horizontal and a vertical gap into a distance. A negative gap is an overlap."""
    return math.sqrt(h * h + v * v) if h > 0 and v > 0 else max(h, v)


@kernel
def distances(
    bodies: Array, shapes: Array, rest: Array, pairs: Indices, qs: Array, enough: float
) -> tuple[Array, Array]:
    """Return the pairs' distances, (n, pairs) in m, at the joint values `qs`, (n, joints).

    They are exact up to `enough`. Also returns the bodies' (3, 4) frames at the last of `qs`.
    """
    frames, now = _workspace(bodies, rest)
    found = np.empty((len(qs), len(pairs)))
    for n in range(len(qs)):
        _place(bodies, shapes, rest, qs[n], frames, now)
        for p in range(len(pairs)):
            found[n, p] = _gaps(shapes[pairs[p, ONE]], shapes[pairs[p, OTHER]], now, enough)[0]
    return found, frames


@kernel
def approaches(
    bodies: Array, shapes: Array, rest: Array, pairs: Indices, q: Array, step: Array, enough: float
) -> Array:
    """Return a row for each pair within `enough` that may be nearing.

    A row has the pair's number, its distance at `q`, and that at `q + step`.
    """
    frames, now = _workspace(bodies, rest)
    soon, found, count = rest.copy(), np.empty((len(pairs), 3)), 0
    _place(bodies, shapes, rest, q, frames, now)
    _place(bodies, shapes, rest, q + step, frames, soon)
    for p in range(len(pairs)):
        a, b = shapes[pairs[p, ONE]], shapes[pairs[p, OTHER]]
        first, _, _ = _gaps(a, b, now, enough)
        if first < enough:
            second, _, _ = _gaps(a, b, soon, _HUGE)
            if second < first or not pairs[p, EXACT]:
                found[count, 0], found[count, 1], found[count, 2] = p, first, second
                count += 1
    return found[:count]


@kernel
def blocking_pairs(
    bodies: Array, shapes: Array, rest: Array, pairs: Indices, reach: Array, qs: Array, keep: float
) -> Indices:
    """Return for each of `qs` a pair that is nearer than `keep` all over its grid cell, or -1.

    `reach`, (motions, 3), is how much d, h and v can grow within a cell.
    """
    frames, now = _workspace(bodies, rest)
    found = np.full(len(qs), -1)
    for n in range(len(qs)):
        _place(bodies, shapes, rest, qs[n], frames, now)
        for p in range(len(pairs)):
            a, b, grown = shapes[pairs[p, ONE]], shapes[pairs[p, OTHER]], reach[pairs[p, MOTION]]
            d, h, v = _gaps(a, b, now, keep)
            balls = a[BALL] + b[BALL]
            if d < keep and _apart(h + balls + grown[1], v + balls + grown[2]) - balls < keep:
                found[n] = p
                break
    return found


@kernel
def _workspace(bodies: Array, rest: Array) -> tuple[Array, Array]:
    frames = np.zeros((len(bodies) + 1, 3, 4))  # the ground's first, and a spare one last
    for i in range(3):
        frames[0, i, i] = 1.0
    return frames, rest.copy()


@kernel
def sweep(
    bodies: Array,
    shapes: Array,
    rest: Array,
    pairs: Indices,
    rates: Array,
    wanted: Array,
    slack: float,
    ways: Array,
    doubts: Array,
) -> tuple[int, int, float]:
    """Check `ways`, (k, rows, joints), in turn until one is clear.

    All start at one pose, and each is straight between its rows. Each pair must keep its `wanted`
    distance less `slack`; one that starts nearer may only draw away. `doubts` gets the place from
    which coal must judge a pair, or -1.

    Returns the clear way's number, with -1 for the pair; or else the last way's, the pair that
    comes too near, and the place there, in rows.
    """
    frames, now = _workspace(bodies, rest)
    q, books = np.empty(ways.shape[2]), np.empty((len(pairs), 6))
    meters, watched = np.empty((len(rates), 6)), np.empty(len(pairs), np.int64)
    pair, place, culprits = -1, 0.0, np.full(_CULPRITS, -1)
    for k in range(len(ways)):
        if k:  # a way is most often stopped by what stopped those before it, and at that place
            if pair not in culprits and books[pair, _KEEP] >= wanted[pair] - slack:
                culprits[k % _CULPRITS] = pair
            again, row = _probe(
                bodies, shapes, rest, pairs, culprits, wanted, slack, ways[k], place, frames, now
            )
            if again >= 0:
                pair, place = again, float(row)
                continue
        pair, place = _sweep_one(
            bodies, shapes, rest, pairs, rates, wanted, slack, ways[k], doubts,
            frames, now, q, books, meters, watched,
        )  # fmt: skip
        if pair < 0:
            return k, pair, place
    return len(ways) - 1, pair, place


@part
def _probe(
    bodies: Array, shapes: Array, rest: Array, pairs: Indices, culprits: Indices, wanted: Array,
    slack: float, rows: Array, place: float, frames: Array, now: Array,
) -> tuple[int, int]:  # fmt: skip
    """Return one of the `culprits` that is too near at a row, and that row; or -1.

    The culprits are pairs that blocked earlier ways. The search starts at the row of `place`.
    """
    for offset in range(len(rows)):
        row = (int(place) + offset) % len(rows)
        _place(bodies, shapes, rest, rows[row], frames, now)
        for p in culprits:
            if p >= 0:
                keep = wanted[p] - slack
                if _gaps(shapes[pairs[p, ONE]], shapes[pairs[p, OTHER]], now, keep)[0] < keep:
                    return p, row
    return -1, 0


# A pair's book: for d, h and v, the meter's reading up to which it is safe; the distance that it
# must keep; and the shares of this segment up to which it is safe, and safe but for the DIP.
# A motion's meters: how much d, h and v may have changed so far, and 1 / that within this segment.
_KEEP, _SAFE, _NEARLY_SAFE, _PER = 3, 4, 5, 3


@part
def _sweep_one(
    bodies: Array, shapes: Array, rest: Array, pairs: Indices, rates: Array, wanted: Array,
    slack: float, rows: Array, doubts: Array,
    frames: Array, now: Array, q: Array, books: Array, meters: Array, watched: Indices,
) -> tuple[int, float]:  # fmt: skip
    """Check one way, and return the first exact pair that is too near and its place; or -1.

    In each window, the arm advances to where the first watched book runs out. The pairs that are
    due are looked at there, which renews their books, until all are safe to the window's end.
    """
    for motion in range(len(meters)):
        for k in range(3):
            meters[motion, k], meters[motion, _PER + k] = 0.0, _HUGE
    _place(bodies, shapes, rest, rows[0], frames, now)
    for p in range(len(pairs)):
        books[p, _KEEP], doubts[p] = -_HUGE, -1.0
        if not _look(shapes, now, pairs[p], wanted[p], slack, books[p], meters, 0.0):
            doubts[p] = 0.0
    for n in range(len(rows) - 1):
        windows, late = _next_segment(rates, rows[n], rows[n + 1], meters), 0
        for p in range(len(pairs)):
            late += _safe_until(books[p], meters[pairs[p, MOTION]]) < 1
        for window in range(1, windows + 1 if late else 0):
            end, count = window / windows, 0
            for p in range(len(pairs)):
                if books[p, _SAFE] < end:
                    watched[count], count = p, count + 1
            while count:
                share = end
                for w in range(count):
                    share = min(share, books[watched[w], _NEARLY_SAFE])
                for j in range(len(q)):
                    q[j] = rows[n, j] + share * (rows[n + 1, j] - rows[n, j])
                _place(bodies, shapes, rest, q, frames, now)
                for w in range(count - 1, -1, -1):
                    p, book = watched[w], books[watched[w]]
                    if book[_SAFE] >= share:
                        continue
                    if not _look(shapes, now, pairs[p], wanted[p], slack, book, meters, share):
                        if pairs[p, EXACT]:
                            return p, n + share
                        doubts[p] = n + share
                    if _safe_until(book, meters[pairs[p, MOTION]]) >= end or share == end:
                        count -= 1
                        watched[w] = watched[count]
    return -1, 0.0


@part
def _next_segment(rates: Array, start: Array, end: Array, meters: Array) -> int:
    """Move the meters on to this segment, and return the number of windows to take it in.

    Over it, a meter gains the sum of rate_j |end_j - start_j| over the joints j.
    """
    longest = 0.0
    for motion in range(len(rates)):
        for k in range(3):
            change = 1 / _HUGE
            for j in range(len(start)):
                change += rates[motion, k, j] * abs(end[j] - start[j])
            meters[motion, k] += 1 / meters[motion, _PER + k]
            meters[motion, _PER + k], longest = 1 / change, max(longest, change)
    return 1 + int(longest / _WINDOW)


@part
def _safe_until(book: Array, meter: Array) -> float:
    """Return the share of this segment up to which a pair is safe, and note it in its book."""
    safe = nearly = -_HUGE
    for k in range(3):
        safe = max(safe, (book[k] - meter[k]) * meter[_PER + k])
        nearly = max(nearly, (book[k] + DIP - meter[k]) * meter[_PER + k])
    book[_SAFE], book[_NEARLY_SAFE] = safe, nearly
    return safe


@part
def to_keep(distance: float, wanted: float, slack: float) -> float:
    """Return the distance that a pair which is so far apart must keep from now on, in m.

    The slack counts from `wanted`, and not from where a way starts, or many short ways would add
    theirs up. A pair that is already nearer gets only what a fitted path's ripple needs.
    """
    return wanted - slack if distance >= wanted - slack else distance - min(slack, _RIPPLE)


@part
def _look(
    shapes: Array, now: Array, pair: Indices, wanted: float, slack: float,
    book: Array, meters: Array, share: float,
) -> bool:  # fmt: skip
    """Whether the pair is far enough apart now. If so, its book says until when."""
    gaps = _gaps(shapes[pair[ONE]], shapes[pair[OTHER]], now, wanted + _FAR)
    if gaps[0] < (book[_KEEP] if pair[EXACT] else wanted + _DOUBT):
        book[0] = _HUGE  # it is not looked at again
        return False
    book[_KEEP], meter = max(book[_KEEP], to_keep(gaps[0], wanted, slack)), meters[pair[MOTION]]
    for k in range(3):
        book[k] = meter[k] + share / meter[_PER + k] + gaps[k] - book[_KEEP]
    return True
