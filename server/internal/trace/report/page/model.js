// Puts the events in their context: whose lane each is in, and which wait it begins or ends.
import { duration, keyName, replyLine, shorten, show, word } from './text.js';

/**
 * @param {Trace} trace
 * @returns {Model}
 */
export function buildModel(trace) {
  /** @type {Map<string, Lane>} */
  const lanes = new Map();
  /** @type {Map<Lane, Step>} */
  const waiting = new Map();
  /** @type {Map<Lane, Step>} */
  const struck = new Map();
  const steps = /** @type {Step[]} */ (trace.events);
  steps.forEach((step, index) => {
    const lane = laneOf(lanes, step);
    step.index = index;
    step.lane = lane;
    if (step.cause !== undefined && step.kind !== 'command') (steps[step.cause].effects ??= []).push(step);
    else if (step.cause !== undefined && step.writes) steps[step.cause].wrote = true;
    if (step.kind === 'message') return;

    const began = waiting.get(lane);
    const fault = struck.get(lane);
    if (began && !step.inScript && !step.inExec) {
      began.until = step;
      step.since = began;
      waiting.delete(lane);
    }
    if (fault && step.kind === 'command' && !step.inScript && !step.inExec && step.command === fault.command) step.fault = fault;
    if (step.kind === 'fault') struck.set(lane, step);
    else if (!step.inScript && !step.inExec) struck.delete(lane);
    if (step.blocked || (step.kind === 'fault' && step.text?.startsWith('HANG'))) {
      step.until = null;
      waiting.set(lane, step);
    }
  });
  const held = trace.nodes.flatMap((node) => node.keys.map((stored) => ({ ...stored, node })));
  held.sort((a, b) => a.db - b.db || Number(a.key > b.key) - Number(a.key < b.key) || Number(!!a.node.replica) - Number(!!b.node.replica));
  return { trace, steps, lanes: [...lanes.values()], held };
}

/**
 * A client goes by the last name that it had.
 * @param {Map<string, Lane>} lanes
 * @param {TraceEvent} event
 */
function laneOf(lanes, { port, client, name, fromGo }) {
  const id = `${port} ${client}`;
  const node = port ? `port ${port}` : '';
  let lane = lanes.get(id);
  if (!lane) {
    lane = { id: lanes.size, label: fromGo ? 'Server.Do' : client ? `client ${client}` : 'server', detail: node };
    lanes.set(id, lane);
  }
  if (name) {
    lane.label = show(name);
    lane.detail = node ? `client ${client}, ${node}` : `client ${client}`;
  }
  return lane;
}

/** @param {Step} step */
export function failed(step) {
  return step.reply?.type === '-';
}

/**
 * Says whether it is an error that client libraries bring about and deal with by themselves.
 * @param {Step} step
 */
export function routineError(step) {
  return failed(step) && !step.fault
    && (/^(NOSCRIPT|MOVED|ASK|BUSYGROUP|NOPROTO) /.test(step.reply?.text ?? '') || (!step.command && /^client$/i.test(step.args[0])));
}

const chatterCommands = /^(hello|auth|ping|select|info|quit|readonly|command(\|.*)?|client\|(setname|setinfo|id|getname)|cluster\|(slots|shards|nodes|info))$/;

/**
 * Says whether it only sets up, checks or ends a connection, and went as usual.
 * @param {Step} step
 */
export function isChatter(step) {
  if (step.kind === 'disconnected') return !step.since;
  if (step.kind !== 'command' || step.fault || step.inScript || step.inExec) return false;
  return step.command ? chatterCommands.test(step.command) && !failed(step) : routineError(step);
}

/**
 * Gives the class that colours it.
 * @param {Step} step
 */
export function toneOf(step) {
  if (step.kind === 'fault' || step.fault) return 'fault';
  if (failed(step) && !routineError(step)) return 'error';
  if (step.blocked || step.kind === 'woken' || step.kind === 'message') return 'wait';
  if (step.kind !== 'command') return 'note';
  return step.writes || step.wrote ? 'write' : 'read';
}

/**
 * Gives a word or two for what happened.
 * @param {Step} step
 */
export function verbOf(step) {
  switch (step.kind) {
    case 'command': case 'discarded': return step.command?.toUpperCase().replace('|', ' ') ?? shorten(word(step.args[0]), 40);
    case 'fields-expired': return 'fields expired';
    case 'message': return step.args[0] === '__redis__:invalidate' ? 'invalidated' : 'message';
    default: return step.kind;
  }
}

/**
 * Gives what follows the verb, on one line.
 * @param {Step} step
 * @param {string} [known] a key that goes without saying
 */
export function objectOf(step, known) {
  const named = step.kind === 'command' || step.kind === 'discarded';
  const args = step.args.slice(named ? (step.command ?? '').split('|').length : 0, 40);
  if (named && step.command?.startsWith('eval') && args.length > 0) {
    // Most scripts begin with a comment that says what they do.
    args[0] = step.command.includes('sha') ? cutBytes(args[0], 8) : cutBytes(/[a-z].*/i.exec(args[0])?.[0] ?? '', 48);
  }
  if (args.length > 1 && keyName(args[0]) === known) args.shift();
  return args.map((arg) => word(cutBytes(arg, 200))).join(' ') || show(step.text ?? '');
}

/**
 * Gives the time between a shown event and the one before, if that is long enough to point out, and otherwise 0.
 * @param {Step[]} steps
 * @param {number} i
 */
export function pauseBefore(steps, i) {
  const micros = i > 0 ? steps[i].at - steps[i - 1].at : 0;
  return micros >= 100_000 ? micros : 0;
}

/**
 * Cuts bytes short, but not inside a character.
 * @param {Bytes} bytes
 * @param {number} length
 */
function cutBytes(bytes, length) {
  return bytes.length > length ? `${bytes.slice(0, length).replace(/[\xc0-\xf7][\x80-\xbf]{0,3}$/, '')}...` : bytes;
}

/**
 * Gives its reply, or what became of it.
 * @param {Step} step
 */
export function outcomeOf(step) {
  if (step.kind === 'fault') return show(step.text ?? '');
  if (step.kind === 'discarded') return 'queued, never run';
  if (step.kind === 'disconnected') return step.since ? 'while it was waiting' : '';
  if (step.blocked) return step.until?.kind === 'woken' ? `waited ${duration(step.until.at - step.at)}` : 'never answered';
  if (step.kind === 'woken' && step.reply?.type === '_' && step.cause === undefined) return '(nil), timed out';
  return step.reply ? replyLine(step.reply) : '';
}
