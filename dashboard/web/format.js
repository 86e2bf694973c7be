// How numbers, times and users' text read.

const digits = new Intl.NumberFormat("en-US");
const unprintable = /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu;

/**
 * Spells out the characters that are invisible or would reorder the text around them.
 * @param {string} text
 */
export function legible(text) {
	return text.replace(unprintable, (character) => {
		const code = character.charCodeAt(0).toString(16);
		return code.length > 2 ? `\\u${code.padStart(4, "0")}` : `\\x${code.padStart(2, "0")}`;
	});
}

/** @param {number} n */
export function number(n) {
	return digits.format(n);
}

/**
 * @param {number} n
 * @param {string} noun
 */
export function count(n, noun) {
	return `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
}

/** @param {number} bytes */
export function size(bytes) {
	const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
	const power = Math.min(Math.floor(Math.log2(Math.max(bytes * 1.0005, 1)) / 10), units.length - 1);
	const scaled = bytes / 1024 ** power;
	return `${scaled.toFixed(power > 0 && scaled < 10 ? 1 : 0)} ${units[power]}`;
}

/** @param {number} ms */
export function duration(ms) {
	const seconds = Math.round(ms / 1000);
	if (ms < 999.5) return `${Math.round(Math.max(ms, 0))} ms`;
	if (seconds < 60) return `${(ms / 1000).toFixed(1)} s`;
	if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${pad(seconds % 60)} s`;
	return `${Math.floor(seconds / 3600)} h ${pad(Math.floor(seconds / 60) % 60)} min`;
}

/**
 * The time of day, in the browser's zone.
 * @param {number | string} time
 */
export function clock(time) {
	const date = new Date(time);
	return `${pad(date.getHours())}:${pad(date.getMinutes())}:${pad(date.getSeconds())}`;
}

/**
 * The time of day, after the date unless that is today.
 * @param {number | string} time
 */
export function moment(time) {
	const date = new Date(time);
	if (date.toDateString() === new Date().toDateString()) return clock(time);
	return `${date.getFullYear()}-${pad(date.getMonth() + 1)}-${pad(date.getDate())} ${clock(time)}`;
}

/** @param {number} n */
function pad(n) {
	return String(n).padStart(2, "0");
}

/** @param {import("./types.js").Attempt} attempt */
export function taskName(attempt) {
	return `${attempt.kind} ${attempt.stage}${attempt.task < 0 ? "" : `.${attempt.task}`}`;
}
