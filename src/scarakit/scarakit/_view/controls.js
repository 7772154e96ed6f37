// The browser's half of controls.py. viser's own fields report each key, and rewrite what is being
// typed. These keep the text until Enter or until they are left. All text is set as text.
(() => {
  if (customElements.get("scara-control")) return; // this runs again at each reconnection

  const DOUBLE_CLICK = 400; // ms within which a second click on a button is the same wish
  const STYLE = `
    scara-control { display: block; position: relative; padding: 0 .625em .4em; font-size: .875em }
    scara-control[hidden], scara-control [hidden], scara-state { display: none !important }
    .scara-row { display: flex; gap: 3px; align-items: center }
    .scara-label { flex: 0 0 5.6em; color: #697077; font-size: .9em; overflow-wrap: anywhere }
    .scara-unit { flex: 0 0 auto; min-width: 1.7em; color: #697077; font-size: .8em }
    .scara-row input, .scara-row button { flex: 1 1 0; min-width: 0; font: inherit; font-size: .85em }
    .scara-row input[type=text] { padding: 3px; border: 1px solid #ced4da; border-radius: 3px }
    .scara-row input[type=range] { flex: 1.2 1 0; accent-color: #1a59a6 }
    .scara-row input.typing { background: #fff9db }
    .scara-row button { padding: 4px 2px; border: 0; border-radius: 3px; cursor: pointer;
      background: #1a59a6; color: white; white-space: nowrap; flex-basis: auto }
    .scara-row button:disabled { background: #e9ecef; color: #adb5bd; cursor: default }
    .scara-lines { overflow-y: auto; overflow-wrap: anywhere; font-size: .9em; line-height: 1.4em;
      position: relative }
    .scara-list { border: 1px solid #dee2e6; border-radius: 3px; box-sizing: content-box }
    .scara-list div { padding: 0 4px; white-space: pre; overflow: hidden; text-overflow: ellipsis;
      cursor: pointer }
    .scara-list [aria-selected=true] { background: #dbe8f8 }
    .scara-bad { color: #c92a2a }
    .scara-list .scara-bad { font-weight: 600 }
    .scara-refusal { position: absolute; z-index: 5; left: .7em; right: .7em; bottom: 100%;
      padding: 3px 6px; border: 1px solid; border-radius: 3px; background: #fff5f5; font-size: .9em;
      overflow-wrap: anywhere; pointer-events: none }
    scara-control.busy::after { content: "working…"; position: absolute; right: .7em; bottom: 100%;
      padding: 1px 6px; background: #fff9db; font-size: .9em; animation: scara-late .8s step-end }
    @keyframes scara-late { from { opacity: 0 } }`;

  const states = new Map(); // the latest of each control, by its number
  const controls = new Map();
  let sent = 0;
  let appliedByThisPress = false; // pressing a button leaves a field, which is then applied

  function add(parent, tag, properties = {}) {
    return Object.assign(parent.appendChild(document.createElement(tag)), properties);
  }

  function resize(parent, selector, count, make) {
    const found = [...parent.querySelectorAll(selector)];
    found.splice(count).forEach((child) => child.remove());
    while (found.length < count) found.push(make(found.length));
    return found;
  }

  function field(control, index) {
    const input = Object.assign(document.createElement("input"), { type: "text", spellcheck: false });
    const apply = () => {
      if (!input.classList.contains("typing")) return;
      input.classList.remove("typing");
      appliedByThisPress = true;
      control.send(index, input.value);
    };
    input.oninput = () => input.classList.add("typing");
    input.onblur = () => document.hasFocus() && apply(); // not for a look at another window
    input.onkeydown = (event) => {
      event.stopPropagation(); // the scene's camera listens for keys too
      if (event.key === "Enter" && !event.isComposing) apply();
      if (event.key === "Escape") {
        input.classList.remove("typing");
        control.draw();
      }
    };
    return control.querySelector(".scara-row").insertBefore(input, control.querySelector(".scara-unit"));
  }

  function button(control, index) {
    let last = -Infinity;
    const onclick = (event) => {
      const again = event.timeStamp - last < DOUBLE_CLICK && !states.get(control.number).repeats;
      last = event.timeStamp;
      if (!again) control.send(index, "", { follows: appliedByThisPress });
    };
    return add(control.firstChild, "button", { onclick });
  }

  // For each kind of control: what builds it once, and what shows a state in it.
  const KINDS = {
    fields: {
      build(control) {
        const row = add(control, "div", { className: "scara-row" });
        add(row, "span", { className: "scara-label" });
        const slider = add(row, "input", { type: "range", step: "any" });
        slider.oninput = () => control.send(0, slider.value, { sliding: true });
        add(row, "span", { className: "scara-unit" });
      },
      show(control, { label, unit, texts, span }) {
        control.querySelector(".scara-label").textContent = label;
        control.querySelector(".scara-unit").textContent = unit;
        const slider = control.querySelector("[type=range]");
        Object.assign(slider, { hidden: !span, ariaLabel: label, tabIndex: -1 });
        if (span && !slider.matches(":active")) {
          Object.assign(slider, { min: span[0], max: span[1], value: texts[0] });
        }
        resize(control, "[type=text]", texts.length, (i) => field(control, i)).forEach((input, i) => {
          input.ariaLabel = label;
          if (input.classList.contains("typing") || input.value === texts[i]) return;
          const selected = input.selectionEnd - input.selectionStart === input.value.length;
          input.value = texts[i];
          if (selected && input === document.activeElement) input.select();
        });
      },
    },
    buttons: {
      build: (control) => add(control, "div", { className: "scara-row" }),
      show(control, { labels, enabled }) {
        resize(control, "button", labels.length, (i) => button(control, i)).forEach((each, i) =>
          Object.assign(each, { textContent: labels[i], disabled: !enabled[i] }),
        );
      },
    },
    message: {
      build: (control) => add(control, "div", { className: "scara-lines" }),
      show({ firstChild: box }, { text, bad, lines }) {
        Object.assign(box, { textContent: text, role: bad ? "alert" : "status" });
        box.classList.toggle("scara-bad", bad);
        box.style.height = `${1.4 * lines}em`;
      },
    },
    list: {
      build: (control) => add(control, "div", { className: "scara-lines scara-list", role: "listbox" }),
      show(control, { label, rows, chosen, lines }) {
        const box = Object.assign(control.firstChild, { ariaLabel: label });
        const make = (i) => add(box, "div", { role: "option", onclick: () => control.send(i, "") });
        const found = resize(box, "div", rows.length, make);
        box.style.height = `${1.4 * lines}em`;
        rows.forEach(([text, bad], i) => {
          Object.assign(found[i], { textContent: text, title: text, ariaSelected: `${i === chosen}` });
          found[i].classList.toggle("scara-bad", bad);
        });
        if (chosen !== control.chosen && found[chosen]) {
          const { offsetTop: top, offsetHeight: height } = found[chosen];
          box.scrollTop = Math.min(top, Math.max(box.scrollTop, top + height - box.clientHeight));
        }
        control.chosen = chosen;
      },
    },
  };

  class Control extends HTMLElement {
    connectedCallback() {
      this.number = Number(this.dataset.number);
      if (!this.firstChild) {
        KINDS[this.dataset.kind].build(this);
        this.refusal = add(this, "div", { className: "scara-refusal scara-bad", role: "alert" });
      }
      controls.set(this.number, this);
      this.draw();
    }

    draw() {
      const state = states.get(this.number);
      this.hidden = !state?.visible;
      if (this.hidden) return;
      KINDS[this.dataset.kind].show(this, state);
      Object.assign(this.refusal, { textContent: state.refusal, hidden: !state.refusal });
    }

    // The event is the new value of a hidden input of viser's, which reports only changes.
    send(index, text, more = {}) {
      const event = { control: this.number, index, text, ...more, unique: [Date.now(), sent++] };
      this.classList.add("busy"); // the server answers every event with a state
      window.__viserMutable.sendMessage({
        type: "GuiUpdateMessage",
        uuid: this.dataset.channel,
        updates: { value: JSON.stringify(event) },
      });
    }
  }

  // The server replaces this element at each change. The control itself stays, and keeps its focus.
  class State extends HTMLElement {
    connectedCallback() {
      states.set(Number(this.dataset.number), JSON.parse(this.dataset.state));
      const control = controls.get(Number(this.dataset.number));
      control?.classList.remove("busy");
      control?.draw();
    }
  }

  add(document.head, "style", { textContent: STYLE });
  for (const type of ["pointerdown", "keydown"]) {
    addEventListener(type, () => (appliedByThisPress = false), true);
  }
  customElements.define("scara-control", Control);
  customElements.define("scara-state", State);
})();
