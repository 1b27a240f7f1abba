// Looks through the events for what most likely made a test fail. These are hints: each says what was seen.
import { failed, objectOf, routineError, verbOf } from './model.js';
import { lostUpdates } from './races.js';
import { count, duration, shorten, show, word } from './text.js';

/** Of each sort of finding, only the latest are told. */
const findingsOfASort = 3;

/**
 * Gives the findings, likeliest first.
 * @param {Model} model
 * @returns {Finding[]}
 */
export function findAll(model) {
  const waits = unservedWaits(model);
  return [
    errors(model), waits.filter((f) => f.tone === 'error'), lostUpdates(model), faults(model), storedFailures(model), unusedFaults(model),
    abortedTransactions(model), waits.filter((f) => f.tone !== 'error'), unheardMessages(model), evictions(model),
  ].flatMap((sort) => sort.slice(-findingsOfASort).reverse());
}

/**
 * Makes a Finding's story from a template, whose values are shown as code.
 * @param {TemplateStringsArray} prose
 * @param {string[]} values
 */
export function story(prose, ...values) {
  return prose.flatMap((part, i) => [part, shorten(values[i] ?? '', 120)]);
}

/** @param {Step} step */
export function requestOf(step) {
  return step.kind === 'command' ? `${verbOf(step)} ${objectOf(step)}`.trim() : objectOf(step);
}

/**
 * Gathers the events that have the same label, with the groups in the order of their last events.
 * @param {Model} model
 * @param {(step: Step) => string | false | undefined} labelOf
 */
function gather(model, labelOf) {
  /** @type {Map<string, Step[]>} */
  const groups = new Map();
  for (const step of model.steps) {
    const label = labelOf(step);
    if (label) groups.get(label)?.push(step) ?? groups.set(label, [step]);
  }
  return [...groups.values()].map((steps) => ({ steps, last: steps[steps.length - 1] })).sort((a, b) => a.last.index - b.last.index);
}

/** @param {Step[]} steps */
function repeats(steps) {
  return steps.length > 1 ? [` This is the last of ${count(steps.length, 'time')}.`, ''] : [];
}

/**
 * @param {Model} model
 * @returns {Finding[]}
 */
function errors(model) {
  // A script fails with the error of its command, which is the one to see.
  /** @param {Step} step */
  const stands = (step) => failed(step) && !routineError(step) && !step.fault;
  const blamed = new Set(model.steps.filter((step) => step.inScript && stands(step)).map((step) => step.cause));
  return gather(model, (step) => stands(step) && !blamed.has(step.index) && `${step.command} ${step.reply?.text?.split(' ')[0]}`).map(({ steps, last }) => ({
    tone: 'error', title: `${verbOf(last.since ?? last)} failed`, steps: steps.slice(-1),
    story: [...story`${last.lane.label} sent ${requestOf(last)} and got ${show(last.reply?.text ?? '')}.`, ...repeats(steps)],
  }));
}

/**
 * @param {Model} model
 * @returns {Finding[]}
 */
function faults(model) {
  return gather(model, (step) => step.kind === 'fault' && step.text).map(({ steps, last }) => ({
    tone: 'fault', title: 'A fault struck', steps: steps.slice(-1),
    story: [...story`${show(last.text ?? '')} met ${requestOf(last)} from ${last.lane.label}.`, ...repeats(steps)],
  }));
}

/**
 * @param {Model} model
 * @returns {Finding[]}
 */
function unusedFaults(model) {
  return model.trace.unusedFaults.map((fault) => ({
    tone: 'fault', title: 'A fault never struck', steps: [], story: story`No command met ${show(fault)}, so the test proved nothing about it.`,
  }));
}

/** Job queues keep a failure in the job, under such names. */
const failureField = /^(failed_?reason|exc_info|exception|(last_?)?error(_?(message|msg))?)$/i;

/**
 * @param {Model} model
 * @returns {Finding[]}
 */
function storedFailures(model) {
  /** @param {Step} step */
  const place = (step) => step.args.findIndex((arg, i) => i > 1 && !!step.args[i + 1] && failureField.test(arg));
  return gather(model, (step) => (step.command === 'hset' || step.command === 'hmset') && place(step) > 0 && step.keys[0]).map(({ steps, last }) => {
    const [key, at] = [last.keys[0], place(last)];
    return {
      tone: 'error', title: 'A failure was stored', key, steps,
      story: [...story`${last.lane.label} set ${show(last.args[at])} of ${word(key)} to ${word(last.args[at + 1])}.`, ...repeats(steps),
        ' The list shows what happened to that key before and after, retries included.'],
    };
  });
}

/**
 * @param {Model} model
 * @returns {Finding[]}
 */
function abortedTransactions(model) {
  return gather(model, (step) => step.command === 'exec' && step.reply?.type === '_' && String(step.lane.id)).slice(-findingsOfASort).map(({ steps, last }) => {
    const watches = model.steps.slice(0, last.index).filter((step) => step.lane === last.lane && /^(watch|unwatch|exec|discard)$/.test(step.command ?? ''));
    const watched = watches.slice(watches.findLastIndex((step) => step.command !== 'watch') + 1);
    const change = model.steps.slice(watched[0]?.index ?? last.index, last.index).find((step) => (step.writes || step.kind === 'expired')
      && step.kind !== 'discarded' && !failed(step) && watched.some((watch) => watch.index < step.index && step.keys.some((key) => watch.keys.includes(key))));
    return {
      tone: 'note', title: 'A transaction was aborted', steps: change ? [change, last] : [last],
      story: [
        ...story`The EXEC of ${last.lane.label} ran nothing, because a key that it watched had changed.`,
        ...(change ? story` Since its WATCH: ${`${verbOf(change)} ${objectOf(change)}`} by ${change.lane.label}.` : []), ...repeats(steps),
      ],
    };
  });
}

/**
 * @param {Model} model
 * @returns {Finding[]}
 */
function unheardMessages(model) {
  const unheard = (/** @type {Step} */ step) => /^s?publish$/.test(step.command ?? '') && step.reply?.text === '0' && !step.port;
  return gather(model, (step) => unheard(step) && step.args[1]).map(({ steps, last }) => ({
    tone: 'note', title: 'Nobody heard a message', steps: steps.slice(-1),
    story: [...story`${last.lane.label} published to ${word(last.args[1])} while it had no subscriber.`, ...repeats(steps)],
  }));
}

/**
 * @param {Model} model
 * @returns {Finding[]}
 */
function evictions(model) {
  return gather(model, (step) => step.kind === 'evicted' && 'evicted').map(({ steps, last }) => ({
    tone: 'note', title: `${count(steps.length, 'key was', 'keys were')} evicted`, steps: steps.slice(-1),
    story: story`The server reached maxmemory. The last to go was ${word(last.keys[0])}.`,
  }));
}

/**
 * Finds the clients whose last wait for a key brought nothing.
 * @param {Model} model
 * @returns {Finding[]}
 */
function unservedWaits(model) {
  const waits = gather(model, (step) => step.blocked && step.keys.length > 0 && String(step.lane.id)).map(({ last }) => last)
    .filter(({ until }) => until?.kind !== 'woken' || until.reply?.type === '_');
  const recorded = new Set(waits.map((wait) => `${wait.port} ${wait.client}`));
  /** @type {Finding[]} */
  const older = model.trace.nodes.flatMap((node) => node.waiters.filter(({ client }) => !recorded.has(`${node.port} ${client}`))).map((waiter) => ({
    tone: 'wait', title: `${show(waiter.name) || `client ${waiter.client}`} is still blocked`, steps: [],
    story: story`It has waited in ${waiter.command.toUpperCase()} for ${waiter.keys.map(word).join(' ')} since before this record begins.`,
  }));
  const unread = waits.length > 0 ? unreadQueues(model) : [];
  return [...older, ...waits.slice(-50).map((wait) => explainWait(wait, unread))];
}

/**
 * Finds the keys that still hold elements, and that clients have written to and never read or taken from.
 * @param {Model} model
 */
function unreadQueues(model) {
  /** @type {Map<string, Step | null>} */
  const pushes = new Map();
  for (const step of model.steps) {
    if (failed(step)) continue;
    const pushed = /^([lr]pushx?|zadd|xadd)$/.test(step.command ?? '');
    for (const key of step.keys) {
      const id = `${step.db ?? 0} ${key}`;
      if (/pop|move|xread|rem/.test(step.command ?? '')) pushes.set(id, null);
      else if (pushed && step.kind === 'command' && pushes.get(id) !== null) pushes.set(id, step);
    }
  }
  return model.held.flatMap((held) => {
    const push = pushes.get(`${held.db} ${held.key}`);
    return push && held.length > 0 ? [{ held, push }] : [];
  });
}

/**
 * @param {Step} wait
 * @param {{held: Held, push: Step}[]} unread
 * @returns {Finding}
 */
function explainWait(wait, unread) {
  const { until, lane: { label } } = wait;
  const type = /^bz/.test(wait.command ?? '') ? 'zset' : /^x/.test(wait.command ?? '') ? 'stream' : 'list';
  const candidates = unread.filter(({ held }) => held.type === type);
  const near = candidates.find(({ held }) => wait.keys.some((key) => resembles(key, held.key)));
  const other = near ?? (type === 'list' ? candidates[0] : undefined);
  const ending = !until ? 'is still waiting' : `${until.kind === 'woken' ? 'timed out' : 'disconnected'} after ${duration(until.at - wait.at)}`;
  const told = [...story`It blocked in ${verbOf(wait)} on ${wait.keys.map(word).join(' ')}`, `${wait.db ? ` in database ${wait.db}` : ''}, and ${ending}.`, ''];
  const title = `${label} ${until ? 'got nothing from its last wait' : 'is still blocked'}`;
  if (!other) return { tone: 'wait', title, story: told, steps: [wait] };

  const { held, push } = other;
  const elsewhere = held.db === (wait.db ?? 0) ? '' : ` in database ${held.db}`;
  return {
    tone: near ? 'error' : 'wait', title: near ? `${label} may be waiting on the wrong ${wait.keys.includes(held.key) ? 'database' : 'key'}` : title,
    steps: [wait, push].sort((a, b) => a.index - b.index), focus: wait,
    story: [...told, ...story` But ${push.lane.label} pushed to ${word(held.key)}`, `${elsewhere}, which nobody takes from: it still holds ${count(held.length, 'element')}.`],
  };
}

/**
 * Says whether two names differ only in case, in a prefix, or in a couple of neighbouring characters.
 * @param {Bytes} one
 * @param {Bytes} other
 */
function resembles(one, other) {
  const [a, b] = [one.toLowerCase(), other.toLowerCase()].sort((x, y) => x.length - y.length);
  let [start, end] = [0, 0];
  while (start < a.length && a[start] === b[start]) start++;
  while (start + end < a.length && a.at(-1 - end) === b.at(-1 - end)) end++;
  return b.endsWith(a) || (a.length > 3 && b.length - start - end <= 2);
}
