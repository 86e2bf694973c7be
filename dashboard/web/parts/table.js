// Tables that sort, filter and page, so that no list puts more than a page of rows into the document.

import { h } from "../dom.js";
import { number } from "../format.js";
import { redraw } from "../redraw.js";
import { empty } from "./basics.js";

/** @import {Child} from "../dom.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} name
 * @property {(row: Row) => Child} cell
 * @property {(row: Row) => string | number} [order] Makes the column sortable.
 * @property {string} [style] Classes: "number" aligns right, "wide" takes the spare room, "minor" goes on a narrow screen.
 */

/** @template Row */
export class Table {
	#page = 0;
	#typed = "";
	#sortedBy = "";
	#descending = false;

	/**
	 * @param {object} options
	 * @param {(row: Row) => string | number} options.key
	 * @param {string} options.none What to say when there are no rows.
	 * @param {(row: Row) => string} [options.text] What the filter searches.
	 * @param {number} [options.pageSize]
	 */
	constructor({ key, none, text = () => "", pageSize = 50 }) {
		this.key = key;
		this.none = none;
		this.text = text;
		this.pageSize = pageSize;
	}

	/** @param {string} label */
	filterBox(label) {
		/** @param {{target: HTMLInputElement}} event */
		const oninput = (event) => {
			this.#typed = event.target.value;
			this.#turnTo(0);
		};
		// The value is for a box that is made anew, as after an error, while its filter still holds.
		const value = this.#typed;
		return h("input", { type: "search", name: "filter", placeholder: label, "aria-label": label, autocomplete: "off", value, oninput });
	}

	/**
	 * @param {Column<Row>[]} columns
	 * @param {Row[]} all
	 */
	view(columns, all) {
		const rows = this.#arrange(columns, all);
		if (rows.length === 0) return empty(all.length > 0 ? "Nothing matches the filter." : this.none);
		this.#page = Math.min(this.#page, Math.ceil(rows.length / this.pageSize) - 1);
		const first = this.#page * this.pageSize;
		const shown = rows.slice(first, first + this.pageSize);
		const body = shown.map((row) =>
			h(
				"tr",
				{ key: this.key(row) },
				columns.map((c) => h("td", { class: c.style }, c.cell(row))),
			),
		);
		const head = h(
			"tr",
			{},
			columns.map((column) => this.#header(column)),
		);
		return [
			h("div.scroll", {}, h("table", {}, h("thead", {}, head), h("tbody", {}, body))),
			rows.length > this.pageSize &&
				pager(
					`${number(first + 1)}–${number(first + shown.length)} of ${number(rows.length)}`,
					first > 0 && (() => this.#turnTo(this.#page - 1)),
					first + shown.length < rows.length && (() => this.#turnTo(this.#page + 1)),
				),
		];
	}

	/**
	 * @param {Column<Row>[]} columns
	 * @param {Row[]} all
	 */
	#arrange(columns, all) {
		const filter = this.#typed.trim().toLowerCase();
		const rows = filter ? all.filter((row) => this.text(row).toLowerCase().includes(filter)) : all;
		const order = columns.find((column) => column.name === this.#sortedBy)?.order;
		if (!order) return rows;
		const sign = this.#descending ? -1 : 1;
		return rows.toSorted((a, b) => sign * (Number(order(a) > order(b)) - Number(order(a) < order(b))));
	}

	/** @param {Column<Row>} column */
	#header({ name, order, style }) {
		const sorted = order !== undefined && name === this.#sortedBy;
		const onclick = () => {
			this.#descending = sorted ? !this.#descending : (style ?? "").includes("number");
			this.#sortedBy = name;
			this.#turnTo(0);
		};
		const props = { scope: "col", class: style, "aria-sort": sorted && (this.#descending ? "descending" : "ascending") };
		return h("th", props, order ? h("button", { onclick }, name) : name);
	}

	/** @param {number} page */
	#turnTo(page) {
		this.#page = page;
		redraw();
	}
}

/**
 * A button that cannot be used is not `disabled`, which would drop the focus.
 * @param {string} place
 * @param {(() => void) | false} previous
 * @param {(() => void) | false} next
 */
export function pager(place, previous, next) {
	return h(
		"footer",
		{},
		h("span", {}, place),
		h("button", { onclick: previous || undefined, "aria-disabled": String(!previous) }, "Previous"),
		h("button", { onclick: next || undefined, "aria-disabled": String(!next) }, "Next"),
	);
}
