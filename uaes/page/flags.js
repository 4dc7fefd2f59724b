/* exported FLAG */

/** The same bits as `Flags` in `tree.rs`. */
const FLAG = {
  shown: 1,
  reachable: 2,
  inline: 4,
  pointer: 8,
  transparent: 16,
  click: 32,
  doubleClick: 64,
  hover: 128,
  ownHandler: 256,
  large: 512,
  foreign: 1024,
  checked: 2048,
  closed: 4096,
  crossOrigin: 8192,
};
