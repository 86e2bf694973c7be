// The shapes of what the server sends. Times are RFC 3339.

/**
 * @typedef {object} MeshNode
 * @property {string} id
 * @property {string} name
 * @property {string} addr
 * @property {"alive" | "draining" | "dead"} state
 * @property {boolean} voter
 * @property {string} [zone]
 * @property {number} slots
 * @property {number} running
 * @property {number} memory
 * @property {number} load
 * @property {number} disk_free
 * @property {number} disk_size
 * @property {number} blocks
 * @property {number} stored
 */

/**
 * @typedef {object} Status
 * @property {string} leader
 * @property {number} term
 * @property {string} [paused]
 * @property {MeshNode[] | null} nodes
 * @property {{total: number, under_replicated: number, missing: number}} blocks
 * @property {number} spare
 */

/**
 * @typedef {object} Stage
 * @property {string} kind
 * @property {string} steps
 * @property {number[]} [inputs]
 * @property {number} tasks
 * @property {number} done
 * @property {number} running
 * @property {number} local
 * @property {number} bytes
 * @property {number} read
 * @property {string} [start]
 * @property {string} [end]
 * @property {{key: string, records: number}[]} [heaviest_keys]
 */

/**
 * @typedef {object} Attempt
 * @property {number} id
 * @property {number} stage
 * @property {string} kind
 * @property {number} task
 * @property {string} node
 * @property {string} node_id
 * @property {boolean} local
 * @property {"running" | "succeeded" | "failed" | "lost" | "killed"} state
 * @property {string} [error]
 * @property {string} [status]
 * @property {string} start
 * @property {string} [end]
 * @property {number} bytes
 */

/**
 * An attempt with its job's ID and its times in milliseconds. One that runs has no end: `to` is Infinity.
 * @typedef {Attempt & {job: string, from: number, to: number}} Run
 */

/**
 * @typedef {object} MeshEvent
 * @property {number} number
 * @property {string} time
 * @property {string} kind
 * @property {string} [node]
 * @property {string} [job]
 * @property {string} text
 */

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {string} name
 * @property {"queued" | "running" | "succeeded" | "failed" | "cancelled"} state
 * @property {string} error
 * @property {string} [waiting]
 * @property {boolean} [replayable]
 * @property {string} [output]
 * @property {string} submitted
 * @property {string} [ended]
 * @property {Stage[]} stages
 * @property {Record<string, number>} [counters]
 * @property {string[]} [skipped]
 * @property {Attempt[]} [attempts]
 * @property {MeshEvent[]} [events]
 */

/**
 * @typedef {object} Update
 * @property {string} cursor
 * @property {boolean} [reset]
 * @property {string} [now]
 * @property {string} [problem]
 * @property {Status} [status]
 * @property {Record<string, "running" | "frozen" | "stopped">} [processes]
 * @property {Job[]} [jobs]
 * @property {(Attempt & {job: string})[]} [attempts]
 * @property {MeshEvent[]} [events]
 */

/**
 * @typedef {object} Entry
 * @property {string} path
 * @property {string} link The path, escaped for a URL byte by byte.
 * @property {boolean} folder
 * @property {number} size
 * @property {string} [modified]
 * @property {Block[]} [blocks]
 * @property {Entry[]} [entries]
 * @property {boolean} [more] Says that the folder has names beyond these.
 */

/** @typedef {{id: string, size: number, replicas: number, nodes: string[], dead_nodes?: string[]}} Block */

/** @typedef {{text: string, binary: boolean, from: number, to: number}} Excerpt */

/**
 * @typedef {object} Page
 * @property {() => string} title
 * @property {() => import("./dom.js").Child} view
 * @property {(update: Update) => void} [hear] Called with each update of the live state.
 * @property {() => void} [close]
 */

export {};
