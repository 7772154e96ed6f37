"""Works the view's controls without a browser, by the reports that a browser would send."""

import json


class Panel:
    def __init__(self, stage):
        self._stage = stage

    def _states(self):
        return [(n, s) for n, each in enumerate(self._stage.controls) if (s := each.state())]

    def _send(self, number, index, text="", **more):
        self._stage.receive(json.dumps({"control": number, "index": index, "text": text, **more}))
        self._stage.step()
        return self

    def _row(self, label):
        [found] = [found for found in self._states() if found[1].get("label") == label]
        return found

    def shows(self, label):
        return any(state.get("label") == label for _, state in self._states())

    def values(self, label):
        return self._row(label)[1]["texts"]

    def enter(self, label, *texts):
        """Each text into its field of the row; None leaves one alone."""
        for index, text in enumerate(texts):
            if text is not None:
                self._send(self._row(label)[0], index, str(text))
        return self

    def press(self, label, **more):
        number, state = next(
            found for found in self._states() if label in found[1].get("labels", ())
        )
        return self._send(number, state["labels"].index(label), **more)

    def _list(self, label):
        return self._row(label) if label else next(f for f in self._states() if "rows" in f[1])

    def rows(self, label=None):
        """Those of the list with this label; by default, of the first list."""
        return self._list(label)[1]["rows"]

    def pick(self, index, label=None):
        return self._send(self._list(label)[0], index)

    def messages(self):
        return [state["text"] for _, state in self._states() if state.get("text")]

    def refusal(self):
        return self._stage._refusal[1]

    def problems(self):
        """All that is red, but for the mark of unsaved work."""
        found = [text for text, bad in self.rows() if bad]
        found += [state["text"] for _, state in self._states() if state.get("bad")]
        return [text for text in [*found, self.refusal()] if text and "unsaved" not in text]
