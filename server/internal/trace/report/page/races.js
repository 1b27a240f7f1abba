import { sweeps } from './filter.js';
import { requestOf, story } from './findings.js';
import { failed, outcomeOf } from './model.js';
import { word } from './text.js';

const wholeReads = /^(get|getex|mget|json\.get|json\.mget|hgetall)$/;
const fieldReads = /^(hget|hmget|zscore)$/;

/**
 * Finds where a client read a value, another write came, and the client then overwrote it without reading again.
 * @param {Model} model
 * @returns {Finding[]}
 */
export function lostUpdates(model) {
  /** @type {Map<string, {reads: Map<Lane, Step[]>, writes: Step[]}>} */
  const histories = new Map();
  /** @type {Map<string, Finding>} */
  const found = new Map();
  for (const step of model.steps) {
    if (step.kind !== 'clock' && sweeps(step)) histories.clear();
    if (step.kind !== 'command' || failed(step)) continue;
    const reads = wholeReads.test(step.command ?? '') || fieldReads.test(step.command ?? '');
    for (const key of reads || step.writes ? step.keys : []) {
      const id = `${step.db ?? 0} ${key}`;
      let history = histories.get(id);
      if (!history && !reads) continue;
      if (!history) histories.set(id, history = { reads: new Map(), writes: [] });
      const own = history.reads.get(step.lane) ?? [];
      if (reads) {
        history.reads.set(step.lane, [...own.slice(-1), step]);
        continue;
      }
      const read = own.pop();
      const since = read && overwrites(step) ? history.writes.filter((write) => write.index > read.index) : [];
      const knows = since.findLast((write) => write.lane === step.lane); // what others wrote before that, it has replaced already
      const between = read && (knows ? [knows] : since).findLast((write) => collide(read, write, step));
      if (between) {
        const earlier = model.steps.slice(Math.max(0, between.index - 200), between.index)
          .findLast((other) => other !== read && other.lane === between.lane && !other.writes && other.keys.includes(key));
        found.delete(id);
        found.set(id, describeLoss(key, read, between, step, earlier));
      }
      if (step.reply?.type !== '_' && !/expire|persist/.test(step.command ?? '')) history.writes = [...history.writes.slice(-7), step];
    }
  }
  return [...found.values()];
}

/**
 * Says whether it stores a value whatever was there.
 * @param {Step} step
 */
function overwrites({ command = '', args }) {
  if (command === 'set') return !args.slice(3).some((option) => /^(nx|ifeq|ifdeq)$/i.test(option));
  return /^(setex|psetex|mset|hset|hmset|json\.set|zadd)$/.test(command);
}

/**
 * Says whether the three are about the same value. On one connection, as Node shares, the sign of a race is two equal writes.
 * @param {Step} read
 * @param {Step} first
 * @param {Step} second
 */
function collide(read, first, second) {
  if (first.lane === second.lane && (first.inScript || first.args.join(' ') !== second.args.join(' '))) return false;
  const [fields, others] = [fieldsOf(second), fieldsOf(first)];
  return !fields || fields.some((field) => (others?.includes(field) ?? true) && (!fieldReads.test(read.command ?? '') || read.args.includes(field, 2)));
}

/**
 * Gives the fields, members or path that a write names, or undefined if it is to the whole key.
 * @param {Step} step
 */
function fieldsOf({ command = '', args }) {
  if (/^hm?set$/.test(command)) return args.slice(2).filter((_, i) => i % 2 === 0);
  if (/^(zadd|zincrby)$/.test(command)) return args.slice(-1);
  return /^(h|json\.)/.test(command) && !/^[$.]$/.test(args[2]) ? args.slice(2, 3) : undefined;
}

/**
 * @param {Bytes} key
 * @param {Step} read
 * @param {Step} lost
 * @param {Step} overwrite
 * @param {Step | undefined} earlier the read that the lost write came from
 * @returns {Finding}
 */
function describeLoss(key, read, lost, overwrite, earlier) {
  return {
    tone: 'error', title: `An update of ${word(key)} may be lost`, key,
    steps: [read, lost, overwrite, ...(earlier ? [earlier] : [])].sort((a, b) => a.index - b.index),
    story: story`${read.lane.label} read ${outcomeOf(read)}. Then ${lost.lane.label} sent ${requestOf(lost)}. Without reading again, ${overwrite.lane.label} overwrote that with ${requestOf(overwrite)}.`,
  };
}
