// What page.go and state.go write into the page. A field that is 0 or false may be absent.

/** A string that has one character for each byte. Only text.js makes it fit to show. */
type Bytes = string;

interface Trace {
  title: Bytes;
  /** Earlier events that were not kept. */
  lost: number;
  recording?: boolean;
  unusedFaults: Bytes[];
  events: TraceEvent[];
  nodes: NodeState[];
}

type Kind = 'command' | 'discarded' | 'woken' | 'fault' | 'message' | 'expired' | 'fields-expired' | 'evicted'
  | 'disconnected' | 'clock' | 'reset' | 'outage' | 'topology';

interface TraceEvent {
  kind: Kind;
  /** Microseconds of real time since the first event. */
  at: number;
  /** The server's clock, in unix ms. */
  clock: number;
  port?: number;
  client?: number;
  name?: Bytes;
  db?: number;
  /** The index of the script that sent it, or of the command that woke it or sent the message. */
  cause?: number;
  inExec?: boolean;
  inScript?: boolean;
  blocked?: boolean;
  fromGo?: boolean;
  /** Such as "config|get". */
  command?: string;
  writes?: boolean;
  args: Bytes[];
  keys: Bytes[];
  text?: Bytes;
  reply?: Reply;
}

interface Reply {
  /** The RESP type, with "_" for any null. */
  type: string;
  text?: Bytes;
  items?: Reply[];
  /** Bytes or items that were not recorded. */
  missing?: number;
}

interface NodeState {
  port?: number;
  replica?: boolean;
  /** A script was running, so the keys could not be read. */
  busy?: boolean;
  waiters: Waiter[];
  keys: Stored[];
  omitted?: number;
}

interface Waiter {
  client: number;
  name: Bytes;
  db: number;
  command: string;
  keys: Bytes[];
}

interface Stored {
  db: number;
  key: Bytes;
  type: string;
  /** Milliseconds. */
  ttl?: number;
  /** A string's bytes, or a collection's elements. */
  length: number;
  elements: Bytes[][];
  groups?: { name: Bytes; lastDelivered: string; consumers: number; pending: number }[];
}

// What model.js and findings.js work out.

interface Lane {
  id: number;
  label: string;
  /** Its ID and node, where the label does not say them. */
  detail: string;
}

/** An event in its context. */
interface Step extends TraceEvent {
  index: number;
  lane: Lane;
  /** Where the wait that it begins ends: null if it never does. */
  until?: Step | null;
  /** Where the wait that it ends began. */
  since?: Step;
  /** It is a script that sent a write. */
  wrote?: boolean;
  /** The fault that struck this command. */
  fault?: Step;
  /** The waiters that it woke and the messages that it sent. */
  effects?: Step[];
}

/** A key of the final data, and its node. */
interface Held extends Stored {
  node: NodeState;
}

interface Model {
  trace: Trace;
  steps: Step[];
  lanes: Lane[];
  held: Held[];
}

interface Finding {
  tone: 'error' | 'fault' | 'wait' | 'note';
  title: string;
  /** Sentences, in which every second part is a user's own text. */
  story: string[];
  /** The events that it is about, oldest first. */
  steps: Step[];
  /** The one to select, if not the last. */
  focus?: Step;
  /** The key to filter by. */
  key?: Bytes;
}

interface Filter {
  /** As text.js shows it. */
  key: string;
  lane: Lane | undefined;
  command: string;
  text: string;
  chatter: boolean;
}
