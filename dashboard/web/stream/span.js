// Which stretch of time the stream shows.

/** @import {Job, MeshEvent} from "../types.js" */
/** @typedef {{from: number, to: number}} Span */

const second = 1000;
const shortest = 10;
/** Jobs with less than this between them are shown together, as far back as `lookBack`. */
const lull = 10 * second;
const lookBack = 300 * second;
/** How long after the last job an event still widens the span. */
const aftermath = 20 * second;

/**
 * From the start of some jobs to their end. While one runs the span grows in steps, so that bars mostly stay put.
 * @param {Job[]} jobs
 * @param {MeshEvent[]} events
 * @param {number} now
 * @returns {Span}
 */
export function spanOf(jobs, events, now) {
	if (jobs.length === 0) return { from: now - 30 * second, to: now };
	const from = jobs.reduce((first, job) => Math.min(first, Date.parse(job.submitted)), Infinity);
	let to = jobs.reduce((last, job) => Math.max(last, endOf(job)), from);
	if (to === Infinity) {
		const steps = Math.ceil(Math.log(Math.max((now - from) / (10 * second), 1)) / Math.log(1.5));
		return { from, to: from + 10 * second * 1.5 ** steps };
	}
	const end = to;
	for (const time of events.map((event) => Date.parse(event.time))) if (time < end + aftermath) to = Math.max(to, time);
	return { from, to: from + Math.max((to - from) * 1.01, shortest) };
}

/** @param {Job} job */
function endOf(job) {
	return job.ended ? Date.parse(job.ended) : Infinity;
}

/**
 * The jobs of the latest spell of work.
 * @param {Job[]} jobs
 * @param {number} now
 */
export function latestSpell(jobs, now) {
	const ending = jobs.map((job) => ({ job, end: Math.min(endOf(job), now) })).sort((a, b) => b.end - a.end);
	const spell = [];
	let start = ending[0]?.end;
	for (const { job, end } of ending) {
		if (end < start - lull || end < ending[0].end - lookBack) break;
		start = Math.min(start, Date.parse(job.submitted));
		spell.push(job);
	}
	return spell;
}

/**
 * @param {Span} span
 * @param {number} factor Below 1 zooms in.
 * @param {number} pivot The time that stays in its place.
 */
export function zoomed({ from, to }, factor, pivot) {
	const scale = Math.max(factor, shortest / (to - from));
	return { from: pivot - (pivot - from) * scale, to: pivot + (to - pivot) * scale };
}

/**
 * @param {Span} span
 * @param {number} by
 */
export function shifted({ from, to }, by) {
	return { from: from + by, to: to + by };
}

/**
 * @param {Span} span
 * @param {Span} bounds
 */
export function confined(span, bounds) {
	if (span.to - span.from >= bounds.to - bounds.from) return bounds;
	return shifted(span, Math.max(bounds.from - span.from, 0) + Math.min(bounds.to - span.to, 0));
}
