// A form that is made from a list of fields. Its controls are made once, so they keep the focus.

/** @import { Field } from "./fields.js" */
/** @import { Item } from "./items.js" */
import { byId, html, setOptions } from "../../web/dom.js";
import { reporting } from "./status.js";

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */
/** @typedef {string | number | boolean | number[] | undefined} Value */

/**
 * Set a value such as "limits.radius_m". An undefined value removes it.
 * @param {any} record
 * @param {string} path
 * @param {Value} value
 */
export function setAt(record, path, value) {
  const [key, ...rest] = path.split(".");
  if (rest.length) setAt((record[key] ??= {}), rest.join("."), value);
  else if (value === undefined) delete record[key];
  else record[key] = value;
}

/** Let the field that is being typed in take effect, before anything else is selected or done. */
export function finishTyping() {
  const focused = document.activeElement;
  if (focused instanceof HTMLElement && focused.closest("form")) focused.blur();
}

/**
 * @param {Field} field
 * @returns {Control}
 */
function controlFor({ path, type, usual, list }) {
  const attributes = { name: path, placeholder: usual ?? "", ...(list && { list }) };
  if (type === "choice") return html("select", { name: path });
  if (type === "lines") return html("textarea", { name: path, rows: 2 });
  if (type === "flag") return html("input", { name: path, type: "checkbox" });
  if (type === "number") return html("input", { ...attributes, type: "number", step: "any" });
  return html("input", { ...attributes, autocapitalize: "off" });
}

/**
 * Return what a control holds. Throw if the field cannot take it.
 * @param {Field} field
 * @param {Control} control
 * @returns {Value}
 */
function valueOf({ label, type, usual, isRequired }, control) {
  if (type === "flag" && "checked" in control) {
    return control.checked === usual ? undefined : control.checked;
  }
  if (type === "text" || type === "lines")
    return isRequired ? control.value : control.value || undefined;
  const text = control.value.trim();
  if (control.validity.badInput)
    throw new Error(`${label} takes a number, so it was left as it was.`);
  if (!text && isRequired) throw new Error(`${label} cannot be empty, so it was left as it was.`);
  if (!text) return undefined;
  if (type === "number") return Number(text);
  if (type !== "scale") return text;
  const numbers = text.split(/[\s,]+/).map(Number);
  if (![1, 3].includes(numbers.length) || !numbers.every((each) => each > 0 && each < Infinity)) {
    throw new Error("Scale takes one number above 0, or three.");
  }
  return numbers.length === 1 ? numbers[0] : numbers;
}

export class Form {
  /** @type {Control | null} */
  #beingTyped = null;
  /** @type {{ record: any, item?: Item }} */
  #shown = { record: {} };

  /**
   * @param {string} id
   * @param {Field[]} fields
   * @param {(path: string, value: Value, gesture?: unknown) => unknown} edited
   */
  constructor(id, fields, edited) {
    this.rows = fields.map((field) => {
      const control = controlFor(field);
      const row = html(
        "div",
        { class: field.type },
        html("label", { for: `${id}.${field.path}` }, field.label),
        control,
      );
      control.id = `${id}.${field.path}`;
      const isImmediate = field.type === "text" || field.type === "lines";
      let gesture = {}; // all that is typed during one visit to a field is one step to undo
      const takeEffect = reporting(() =>
        edited(field.path, valueOf(field, control), isImmediate ? gesture : undefined),
      );
      control.addEventListener("input", () => {
        this.#beingTyped = control;
        if (isImmediate) takeEffect();
      });
      control.addEventListener("change", async () => {
        this.#beingTyped = null;
        if (!isImmediate) await takeEffect();
        this.#fill(); // so that a value that was refused is replaced by the one that holds
      });
      control.addEventListener("blur", () => {
        this.#beingTyped = null;
        gesture = {};
      });
      byId(id).append(row);
      return { field, control, row };
    });
    byId(id).addEventListener("submit", (event) => event.preventDefault());
  }

  /**
   * @param {string} path Of a field whose type is "choice".
   * @param {string[]} values
   */
  offer(path, values) {
    for (const { field, control } of this.rows) {
      if (field.path === path && control instanceof HTMLSelectElement) setOptions(control, values);
    }
  }

  /**
   * @param {object} record The fields' paths begin here.
   * @param {Item} [item] It decides which fields are shown.
   */
  show(record, item) {
    this.#shown = { record, item };
    this.#fill();
  }

  #fill() {
    const { record, item } = this.#shown;
    for (const { field, control, row } of this.rows) {
      row.hidden = Boolean(item && field.appliesTo && !field.appliesTo(item));
      if (control === this.#beingTyped) continue;
      const value = field.path.split(".").reduce((inner, key) => inner?.[key], record);
      const text = [value ?? (field.type === "choice" ? field.usual : "")].flat().join(" ");
      if (field.type === "flag" && "checked" in control) control.checked = value ?? field.usual;
      else if (control.value !== text) control.value = text;
    }
  }
}
