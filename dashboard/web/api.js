// Requests to the server. Their addresses are relative, so each carries the token that is in the page's own.

import { redraw } from "./redraw.js";

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function request(path, options) {
	const response = await fetch(`api/${path}`, options).catch(() => {
		throw new Error("The dashboard's server does not answer.");
	});
	if (!response.ok) throw new Error((await response.text()).trim());
	return response;
}

/**
 * Something that is fetched, and the page redrawn when it arrives. After an error the last value stays.
 * @template T
 */
export class Resource {
	/** @type {T | undefined} */
	value;
	error = "";
	/** When the latest request ended, or Infinity while it is under way. */
	#loadedAt = -Infinity;
	#abort = new AbortController();

	/**
	 * Resolves to whether a value arrived.
	 * @param {string} path
	 */
	async load(path) {
		this.close();
		this.#abort = new AbortController();
		const { signal } = this.#abort;
		this.#loadedAt = Infinity;
		try {
			this.value = await (await request(path, { signal })).json();
			this.error = "";
		} catch (error) {
			if (signal.aborted) return false;
			this.error = /** @type {Error} */ (error).message;
		}
		this.#loadedAt = performance.now();
		redraw();
		return !this.error;
	}

	/** @param {number} ms */
	olderThan(ms) {
		return performance.now() - this.#loadedAt > ms;
	}

	close() {
		this.#abort.abort();
	}
}

/** Why the latest action failed, if it did. */
export let actionError = "";

/** @param {string} path */
export async function act(path) {
	actionError = "";
	await request(path, { method: "POST" }).catch((error) => {
		actionError = error.message;
	});
	redraw();
}

export function dismissActionError() {
	actionError = "";
	redraw();
}
