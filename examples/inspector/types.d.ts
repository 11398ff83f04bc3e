// The JSON of `info --json` and `verify --json`, and the messages between the page and the worker.

interface PackInfo {
  path: string;
  directory_size: number;
  magic: number;
  header: Record<string, number>;
  content_size: number;
  preload_size: number;
  types: TypeInfo[];
  archives: ArchiveInfo[];
  self_hashes: Record<string, string> | null;
  signature: Record<string, string | number | null> | null;
  entries: PackEntry[];
  fractions: Fraction[];
  /** Irregularities that the reader tolerated. Absent if there are none. */
  warnings?: { message: string; notes: string[] }[];
}

interface TypeInfo {
  extension: string;
  entries: number;
  size: number;
}

interface ArchiveInfo {
  index: number;
  path: string;
  entries: number;
  used: number;
  /** Null if the archive is missing. */
  size: number | null;
  // `indexPack` adds the fields below.
  /** The entries that have a body in the archive, sorted by offset. */
  sortedEntries: PackEntry[];
  /** The end of the last entry or fraction. */
  requiredSize: number;
  state: "complete" | "missing" | "truncated";
}

interface PackEntry {
  path: string;
  size: number;
  crc: string;
  archive: number;
  offset: number;
  length: number;
  preload_size: number;
  preload: string;
  // `indexPack` adds the fields below.
  index: number;
  lowercasePath: string;
  /** The index of the entry's extension in `PackInfo.types`. */
  typeIndex: number;
  /** `size`, less the bytes that an earlier entry in the archive also references. */
  storedSize: number;
}

interface Fraction {
  archive: number;
  offset: number;
  length: number;
  hash: string;
  digest: string;
}

interface CheckResult {
  subject: string;
  status: "ok" | "failed" | "absent" | "skipped";
  detail: string;
  faults: Fault[];
}

interface Fault {
  message: string;
  entries: string[];
}

interface DataTransferItem {
  /** Only Chromium has it, and only in a secure context. */
  getAsFileSystemHandle?(): Promise<FileSystemHandle | null>;
}

interface ReaderError {
  message: string;
  help?: string | null;
  /** Set if the browser can no longer read a file, so that the user must choose it again. */
  isStale?: boolean;
}

/** `files` is the directory file, then its archives. */
type ReaderRequest = { files: File[] } & (
  | { type: "list-archives" }
  | { type: "describe" }
  | { type: "verify"; quick: boolean }
  | { type: "read"; index: number }
);

type ReaderResponse =
  | { type: "chunk"; bytes: Uint8Array<ArrayBuffer> }
  | { type: "progress"; progress: number }
  | { type: "end"; error?: ReaderError };

/** The exports of reader.rs. */
type ReaderExports = {
  memory: WebAssembly.Memory;
  allocate_input(length: number): number;
  list_archives(): void;
  describe_pack(): void;
  verify_pack(quick: number): void;
  read_entry(index: number): void;
};
