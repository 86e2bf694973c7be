// The page's copy of the server's live state, kept up to date while the page is visible.

/** @import {Attempt, Job, MeshEvent, Run, Status, Update} from "./types.js" */

export const live = {
	/** The leader's time, in milliseconds. */
	now: 0,
	/** Why the mesh cannot be asked, if it cannot. */
	problem: "",
	/** Says that the dashboard's own server is out of reach. */
	offline: false,
	/** @type {Status | undefined} */
	status: undefined,
	/** @type {Update["processes"]} Only under "mrnode dev". */
	processes: undefined,
	/** @type {Map<string, Job>} Oldest first. */
	jobs: new Map(),
	/** @type {Map<number, Run>} */
	runs: new Map(),
	/** @type {MeshEvent[]} Oldest first. */
	events: [],
};

/**
 * @param {Attempt} attempt
 * @param {string} job
 * @returns {Run}
 */
export function toRun({ id, stage, kind, task, node, node_id, local, state, error, status, start, end, bytes }, job) {
	const [from, to] = [Date.parse(start), end ? Date.parse(end) : Infinity];
	// Naming every field gives all runs one shape, which the painter's loop is quicker for.
	return { id, stage, kind, task, node, node_id, local, state, error, status, start, end, bytes, job, from, to };
}

/**
 * How long an attempt took, or has taken so far.
 * @param {Run} run
 */
export function runTime(run) {
	return (run.end ? run.to : Math.max(live.now, run.from)) - run.from;
}

/** @param {Job} job */
export function jobTime(job) {
	return (job.ended ? Date.parse(job.ended) : live.now) - Date.parse(job.submitted);
}

export function nodes() {
	return live.status?.nodes ?? [];
}

/** @param {Update} update */
function apply(update) {
	if (update.reset) {
		live.jobs.clear();
		live.runs.clear();
		live.events = [];
	}
	live.now = update.now ? Date.parse(update.now) : live.now;
	live.problem = update.problem ?? "";
	live.status = update.status;
	live.processes = update.processes;
	live.events = live.events.concat(update.events ?? []);
	for (const job of update.jobs ?? []) live.jobs.set(job.id, job);
	for (const attempt of update.attempts ?? []) live.runs.set(attempt.id, toRun(attempt, attempt.job));
}

/**
 * Calls `changed` after each change: with the update, unless only the connection has changed.
 * @param {(update?: Update) => void} changed
 */
export function follow(changed) {
	let cursor = "";
	/** @type {EventSource | undefined} */
	let source;
	const connect = () => {
		source?.close();
		if (document.hidden) return;
		source = new EventSource(`api/live?cursor=${cursor}`);
		source.onmessage = (message) => {
			/** @type {Update} */
			const update = JSON.parse(message.data);
			cursor = update.cursor;
			live.offline = false;
			apply(update);
			changed(update);
		};
		// Left to itself, the source would ask again with its first cursor.
		source.onerror = () => {
			source?.close();
			setTimeout(connect, 2000);
			live.offline = true;
			changed();
		};
	};
	document.addEventListener("visibilitychange", connect);
	connect();
}
