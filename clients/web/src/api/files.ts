// Files in and out.
import { FileFormat } from "pegbar/v1/export_pb";
import { api, newId, persist } from "./client";
import type { Read } from "./messages";

const PIECE_BYTES = 2 << 20;
/** "glTF" in ASCII. */
const GLB_MAGIC = 0x676c5446;
/** With formats that only the command converts, so that the server says what to do with them. */
const MOTION = /\.(bvh|glb|gltf|fbx|usd[acz]?|abc)$/i;

/** A file, with its place among those that came with it. */
export interface Dropped {
  path: string;
  file: File;
}

export interface Source extends Dropped {
  /** Each under the name by which the file refers to it. */
  resources: Dropped[];
}

async function filesWithin(entry: FileSystemEntry): Promise<Dropped[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((...ends) => (entry as FileSystemFileEntry).file(...ends));
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Dropped[] = [];
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
    if (entries.length === 0) return found;
    for (const child of entries) {
      if (!child.name.startsWith(".")) found.push(...(await filesWithin(child)));
    }
  }
}

/** All the files of a drop, through its folders. Call it during the event. */
export async function droppedFiles(transfer: DataTransfer): Promise<Dropped[]> {
  const lists = [...transfer.items].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) return filesWithin(entry);
    return file ? [{ path: file.name, file }] : [];
  });
  return (await Promise.all(lists)).flat();
}

/** The buffers and images that a glTF or GLB file names. The server judges a damaged one. */
async function urisOf(file: File): Promise<string[]> {
  try {
    const head = new DataView(await file.slice(0, 20).arrayBuffer());
    const isBinary = head.getUint32(0) === GLB_MAGIC;
    const json = isBinary ? file.slice(20, 20 + head.getUint32(12, true)) : file;
    type Listed = { uri?: unknown }[];
    const { buffers = [], images = [] }: Record<string, Listed> = JSON.parse(await json.text());
    const uris = [...buffers, ...images].map(({ uri }) => uri);
    return [...new Set(uris.filter((uri) => typeof uri === "string"))].filter(
      (uri) => !uri.startsWith("data:"),
    );
  } catch {
    return [];
  }
}

/**
 * The file at a relative URI, or else the only one of that name, as when a folder's files are
 * picked together.
 */
function findBeside(source: Dropped, uri: string, all: Dropped[]): File | undefined {
  try {
    const base = `file:///${source.path.split("/").map(encodeURIComponent).join("/")}`;
    const path = decodeURIComponent(new URL(uri, base).pathname.slice(1));
    const namesakes = all.filter(({ file }) => file.name === path.split("/").at(-1));
    const only = namesakes.length === 1 ? namesakes[0] : undefined;
    return (namesakes.find((each) => each.path === path) ?? only)?.file;
  } catch {
    return undefined;
  }
}

/** Sorts files into those to import, with what they refer to, and the rest. */
export async function sourcesAmong(
  all: Dropped[],
): Promise<{ sources: Source[]; others: Dropped[] }> {
  const named = all.filter(({ path }) => MOTION.test(path));
  const sources: Source[] = [];
  // A lone file of any name is judged by its contents.
  for (const each of all.length === 1 ? all : named) {
    const uris = /\.gl(b|tf)$/i.test(each.path) ? await urisOf(each.file) : [];
    const resources = uris.flatMap((uri) => {
      const file = findBeside(each, uri, all);
      return file ? [{ path: uri, file }] : [];
    });
    sources.push({ ...each, resources });
  }
  const used = new Set(
    sources.flatMap((source) => [source, ...source.resources]).map(({ file }) => file),
  );
  return { sources, others: all.filter(({ file }) => !used.has(file)) };
}

async function upload({ path, file }: Dropped, sent: (bytes: number) => void, signal: AbortSignal) {
  const pieces: string[] = [];
  for (let at = 0; at < file.size; at += PIECE_BYTES) {
    const data = new Uint8Array(await file.slice(at, at + PIECE_BYTES).arrayBuffer());
    pieces.push((await persist(() => api.file.uploadPiece({ data }, { signal }))).piece);
    sent(data.length);
  }
  return { name: path, size: BigInt(file.size), pieces };
}

export interface Destination {
  library: string;
  catalogue: string;
}

/**
 * Imports one file as one revision. `signal` stops only its upload, so that the outcome is always
 * known.
 */
export async function importSource(
  source: Source,
  { library, catalogue }: Destination,
  progress: (share: number) => void,
  signal: AbortSignal,
) {
  const total = [source, ...source.resources].reduce((sum, { file }) => sum + file.size, 0);
  let done = 0;
  const sent = (bytes: number) => {
    done += bytes;
    progress(done / total);
  };
  const file = await upload({ path: source.file.name, file: source.file }, sent, signal);
  const resources = [];
  for (const resource of source.resources) resources.push(await upload(resource, sent, signal));
  const request = {
    sources: [{ file, resources, path: source.path }],
    message: `Import ${source.file.name}`,
    requestId: newId(),
    library,
    info: { catalogue },
    skipDuplicates: true,
  };
  return persist(() => api.file.importFiles(request));
}

/** Saves an Animation as a file, and returns the server's warnings. */
export async function download(
  { id, name }: { id: string; name: string },
  format: FileFormat,
  withModel: boolean,
  read: Read,
): Promise<string[]> {
  const pieces: BlobPart[] = [];
  const warnings: string[] = [];
  const request = { format, clips: [{ animation: id }], options: { withModel }, read };
  for await (const { data, report } of api.file.exportFile(request)) {
    pieces.push(data.slice());
    warnings.push(...(report?.warnings ?? []));
  }
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(pieces, { type: "application/octet-stream" }));
  link.download = `${name}.${FileFormat[format].toLowerCase()}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return warnings;
}
