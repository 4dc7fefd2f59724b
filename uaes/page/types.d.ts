/** A listener that the page has added and not removed. */
interface Listening {
  type: string;
  listener: unknown;
  capture: boolean;
  signal?: AbortSignal;
}

/** An element of a snapshot. Its keys of one letter are read by `live/snapshot.rs`. */
interface Entry {
  element: Element;
  index: number;
  /** The parent in the tree that is drawn, which goes through slots and shadow roots. */
  above?: Entry;
  /** The nearest element with a fixed position, itself included. */
  layer?: Entry;
  flags: number;
  hasPointer: boolean;
  /** Whether it or an ancestor clips its content to nothing. */
  isCollapsed: boolean;
  /** Whether it gets a hit test. */
  isCandidate: boolean;
  /** Whether it is, or is inside, something that might be a control. */
  isInCandidate: boolean;
  /** What is found after the walk, as JSON members. */
  extra: string;
}

/** What makes an element worth a hit test. */
interface Marks {
  tags: Record<string, boolean>;
  attributes: Record<string, boolean>;
  classes: string[];
}

interface Window {
  __uaes?: ReturnType<typeof startWatching>;
  jQuery?: { _data?: (node: Node, key: string) => unknown };
}
