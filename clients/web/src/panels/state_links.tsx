import { Eye, GitCompareArrows } from "lucide-preact";

/** "v2" as "version 2", and "r40" as "revision 40". */
export function stateName(state: string): string {
  return `${state.startsWith("v") ? "version" : "revision"} ${state.slice(1)}`;
}

interface StateLinksProps {
  state: string;
  /** The addresses of the two views. */
  watch: string;
  compare: string;
}

/** Links to watch a version or revision, and to compare the clip with it. */
export function StateLinks({ state, watch, compare }: StateLinksProps) {
  const links = [
    { Icon: Eye, to: watch, label: `Watch ${stateName(state)}` },
    { Icon: GitCompareArrows, to: compare, label: `Compare with ${stateName(state)}` },
  ];
  return links.map(({ Icon, to, label }) => (
    <a key={label} class="button quiet bare" href={to} aria-label={label} title={label}>
      <Icon size={15} />
    </a>
  ));
}
