// The list of flights and its filters. Rows are made once, so a refresh takes no click or focus.

/** @import { Index, Row } from "./data.js" */
import { byId, html, setChildren, setOptions, setText } from "../../../web/dom.js";
import { runLetter, shortVerdict, withSpaces } from "./outcome.js";

const DIFFERS = "differs";
const FILTERS = /** @type {const} */ ([
  ["task", "Any task"],
  ["status", "Any verdict"],
  ["failure_mode", "Any failure mode"],
]);

/**
 * Return the values of a filter that a row matches.
 * @param {Row} row
 * @param {"task" | "status" | "failure_mode"} key
 */
function valuesOf({ outcomes }, key) {
  const values = outcomes.flatMap((outcome) => outcome?.[key] ?? []);
  return key === "status" && new Set(values).size > 1 ? [DIFFERS, ...values] : values;
}

/**
 * Return the address of a moment of a flight.
 * @param {string} flightId
 * @param {number} timeS
 */
export function addressOf(flightId, timeS) {
  return `#${new URLSearchParams({ flight: flightId, t: String(timeS) })}`;
}

export class FlightList {
  /**
   * @param {Index} index
   * @param {(flightId: string) => void} choose
   */
  constructor(index, choose) {
    this.rows = index.rows;
    this.links = index.rows.map(({ id, outcomes }) => {
      const verdicts = html("div", {}, ...outcomes.map(() => html("span")));
      const link = html("a", { href: addressOf(id, 0) }, id, verdicts);
      link.addEventListener("click", (event) => {
        if (event.ctrlKey || event.metaKey || event.shiftKey) return; // for a new tab
        event.preventDefault();
        choose(id);
      });
      return link;
    });
    setChildren(byId("flights"), this.links);
    byId("filters").addEventListener("change", () => this.#filter());
    this.update(index);
  }

  /** @param {Index} index Its rows are the same flights as before. */
  update({ rows }) {
    this.rows = rows;
    rows.forEach(({ outcomes }, rowIndex) => {
      this.links[rowIndex].querySelectorAll("span").forEach((verdict, runIndex) => {
        const owner = outcomes.length > 1 ? `${runLetter(runIndex)} ` : "";
        verdict.className = `verdict ${outcomes[runIndex]?.status}`;
        setText(verdict, owner + shortVerdict(outcomes[runIndex]));
      });
    });
    for (const [key, anything] of FILTERS) {
      // A value stays on offer when no flight has it any more, since the user may have chosen it.
      const select = byId(key, HTMLSelectElement);
      const offered = [...select.options].map((option) => option.value);
      const first = key === "status" && rows[0].outcomes.length > 1 ? ["", DIFFERS] : [""];
      const values = [...new Set([...first, ...offered, ...rows.flatMap((r) => valuesOf(r, key))])];
      setOptions(select, values, [anything, ...values.slice(1).map(withSpaces)]);
    }
    this.#filter();
  }

  /** @param {Row | null} current */
  mark(current) {
    this.rows.forEach((row, index) => {
      this.links[index].ariaCurrent = String(row.id === current?.id);
    });
  }

  #filter() {
    const chosen = FILTERS.map(([key]) => ({ key, value: byId(key, HTMLSelectElement).value }));
    this.rows.forEach((row, index) => {
      const fits = chosen.every(({ key, value }) => !value || valuesOf(row, key).includes(value));
      this.links[index].hidden = !fits;
    });
    byId("no-match").hidden = this.links.some((link) => !link.hidden);
  }
}
