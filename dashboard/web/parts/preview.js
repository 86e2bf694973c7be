// A window on a file's contents, which are only ever shown as text.

import { Resource } from "../api.js";
import { h } from "../dom.js";
import { number } from "../format.js";
import { awaited, panel, verbatim } from "./basics.js";
import { pager } from "./table.js";

export class Preview {
	/** @type {Resource<import("../types.js").Excerpt>} */
	#excerpt = new Resource();
	/** @type {number[]} Where each window so far starts. The last is the one in view. */
	#starts = [];
	/** @type {string | undefined} Tells a file from one that has replaced it. */
	#modified;

	/** @param {string} path Escaped for a URL. */
	constructor(path) {
		this.path = path;
	}

	/** @param {import("../types.js").Entry} file */
	view(file) {
		if (file.size === 0) return false;
		if (this.#starts.length === 0 || file.modified !== this.#modified) this.#show([0]);
		this.#modified = file.modified;
		const { value, error } = this.#excerpt;
		if (error) return panel("Preview", h("button", { onclick: () => this.#show(this.#starts) }, "Try again"), awaited(error));
		if (!value) return panel("Preview", false, awaited(""));
		const earlier = this.#starts.filter((start) => start < value.from);
		return panel(
			"Preview",
			value.binary && h("span.quiet", {}, "Not text, so shown in hexadecimal"),
			{ ...verbatim(value.text, "data"), props: { key: value.from, tabindex: 0 } },
			value.to - value.from < file.size &&
				pager(
					`Bytes ${number(value.from)}–${number(value.to)} of ${number(file.size)}`,
					earlier.length > 0 && (() => this.#show(earlier)),
					value.to < file.size && (() => this.#show([...earlier, value.from, value.to])),
				),
		);
	}

	/** @param {number[]} starts */
	#show(starts) {
		this.#starts = starts;
		this.#excerpt.load(`preview/${this.path}?from=${starts.at(-1)}`);
	}

	close() {
		this.#excerpt.close();
	}
}
