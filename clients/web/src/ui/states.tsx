// What shows in place of something that is empty, on its way or failed.
import { CircleAlert, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { messageOf } from "../api/client";
import type { Loader } from "../state/loader";

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  children?: ComponentChildren;
}

export function Empty({ icon: Icon, title, children }: EmptyProps) {
  return (
    <div class="empty">
      <Icon size={28} strokeWidth={1.5} />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Spinner() {
  return <div class="spinner" role="progressbar" aria-label="Loading" />;
}

export function Problem({ children }: { children: ComponentChildren }) {
  return (
    <p class="problem">
      <CircleAlert size={14} />
      <span>{children}</span>
    </p>
  );
}

/** A paragraph for each warning. */
export function Cautions({ lines }: { lines: string[] }) {
  return lines.map((line) => (
    <p key={line} class="caution">
      {line}
    </p>
  ));
}

interface LoadedProps<Data> {
  from: Loader<Data>;
  children: (data: Data) => ComponentChildren;
}

/** A loader's result. If the latest call failed, the one before stays beneath the reason. */
export function Loaded<Data>({ from, children }: LoadedProps<Data>) {
  const [data, error] = [from.data.value, from.error.value];
  return (
    <>
      {error !== undefined && <Problem>{messageOf(error)}</Problem>}
      {data !== undefined ? children(data) : error === undefined && <Spinner />}
    </>
  );
}
