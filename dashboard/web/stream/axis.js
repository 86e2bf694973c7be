// Picks and names the ticks of the time axis.

import { clock } from "../format.js";

const [second, minute, hour, day] = [1000, 60_000, 3_600_000, 86_400_000];
const steps = [
	...[1, 2, 5, 10, 20, 50, 100, 200, 500],
	...[1, 2, 5, 10, 15, 30].flatMap((n) => [n * second, n * minute]),
	...[1, 2, 3, 6, 12].map((n) => n * hour),
].sort((a, b) => a - b);

/**
 * @param {import("./span.js").Span} span
 * @param {number} most How many ticks there is room for.
 * @param {number} [origin] The time to count from. Without one, ticks show the time of day.
 */
export function ticks({ from, to }, most, origin) {
	const least = (to - from) / Math.max(most, 1);
	const step = steps.find((candidate) => candidate >= least) ?? Math.ceil(least / day) * day;
	const zero = origin ?? new Date(from).setHours(0, 0, 0, 0);
	const all = [];
	for (let time = zero + Math.ceil((from - zero) / step) * step; time <= to; time += step) {
		all.push({ time, label: origin === undefined ? timeOfDay(time, step) : elapsed(time - origin, step) });
	}
	return all;
}

/** @param {number} step */
function decimals(step) {
	return Math.max(3 - Math.floor(Math.log10(step)), 0);
}

/**
 * @param {number} time
 * @param {number} step
 */
function timeOfDay(time, step) {
	if (step >= day || (step >= hour && clock(time) === "00:00:00"))
		return new Date(time).toLocaleDateString("en", { month: "short", day: "numeric" });
	if (step >= minute) return clock(time).slice(0, 5);
	return clock(time) + ((time % second) / second).toFixed(decimals(step)).slice(1);
}

/**
 * @param {number} ms
 * @param {number} step
 */
function elapsed(ms, step) {
	const seconds = (ms % minute) / second;
	const parts = [
		ms >= hour && `${Math.floor(ms / hour)} h`,
		ms % hour >= minute && `${Math.floor((ms % hour) / minute)} min`,
		seconds > 0 && `${seconds.toFixed(decimals(step))} s`,
	];
	return parts.filter(Boolean).join(" ") || "0";
}
