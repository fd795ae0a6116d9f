import { Component, createRef, type MouseEvent, type ReactNode } from "react";
import type { Span } from "../pages";

const AT_END_PX = 24;
const LOAD_WITHIN_PX = 1200;
// More than the above, or dropping rows at one end would start a load there.
const KEEP_WITHIN_PX = 2400;

type Props = {
  /** False while newer rows are not loaded. */
  holdsEnd: boolean;
  onNearTop: () => void;
  onNearBottom: () => void;
  onFollowing: (following: boolean) => void;
  children: ReactNode;
};

type Anchor = { row: HTMLElement; top: number };

/**
 * Follows the end of the transcript, or else holds the rows in view still while others come and go.
 * WebKit has no scroll anchoring, and only a class can measure just before React changes the DOM.
 * Children that carry `data-seq` are the rows.
 */
export class Scroller extends Component<Props> {
  private readonly viewport = createRef<HTMLDivElement>();
  private readonly resizes = new ResizeObserver(() => this.settle());
  private following = true;
  private lastTop = 0;

  private get box() {
    return this.viewport.current as HTMLDivElement;
  }

  componentDidMount() {
    this.resizes.observe(this.box);
    this.resizes.observe(this.box.firstElementChild as Element);
    if (this.following) this.moveTo(this.box.scrollHeight);
  }

  componentWillUnmount() {
    this.resizes.disconnect();
  }

  getSnapshotBeforeUpdate(): Anchor[] {
    this.noticeScroll();
    return this.rowsWithin(0).map((row) => ({ row, top: row.getBoundingClientRect().top }));
  }

  componentDidUpdate(_props: Props, _state: unknown, anchors: Anchor[]) {
    const anchor = anchors.find(({ row }) => row.isConnected);
    if (anchor) this.moveTo(this.box.scrollTop + anchor.row.getBoundingClientRect().top - anchor.top);
    if (!this.props.holdsEnd) this.follow(false);
    this.settle();
  }

  focus() {
    this.box.focus();
  }

  toEnd() {
    this.follow(true);
    this.settle();
  }

  /** Brings a place on the page to the upper third of the view. */
  reveal({ top }: DOMRect) {
    const { box } = this;
    this.moveTo(box.scrollTop + top - box.getBoundingClientRect().top - box.clientHeight / 3);
    this.follow(this.atEnd());
  }

  nearScreen(): Span {
    const rows = this.rowsWithin(KEEP_WITHIN_PX);
    const all = this.rowsWithin(Infinity);
    const next = all[all.indexOf(rows.at(-1) as HTMLElement) + 1];
    return { from: Number(rows[0]?.dataset.seq ?? 0), to: Number(next?.dataset.seq ?? Infinity) };
  }

  private rowsWithin(margin: number): HTMLElement[] {
    const view = this.box.getBoundingClientRect();
    return Array.from(this.box.querySelectorAll<HTMLElement>("[data-seq]")).filter((row) => {
      const { top, bottom } = row.getBoundingClientRect();
      return bottom > view.top - margin && top < view.bottom + margin;
    });
  }

  private below() {
    return this.box.scrollHeight - this.box.scrollTop - this.box.clientHeight;
  }

  private atEnd() {
    return this.props.holdsEnd && this.below() <= AT_END_PX;
  }

  private moveTo(top: number) {
    // Any write cuts a smooth scroll short, so skip those that change nothing.
    if (Math.abs(top - this.box.scrollTop) >= 1) this.box.scrollTop = top;
    this.lastTop = this.box.scrollTop;
  }

  private follow(following: boolean) {
    if (following === this.following) return;
    this.following = following;
    this.props.onFollowing(following);
  }

  // Growing content also leaves the end behind, so only a move upwards stops the following.
  private noticeScroll() {
    const moved = this.box.scrollTop - this.lastTop;
    this.lastTop = this.box.scrollTop;
    if (moved < 0 && this.below() > 1) this.follow(false);
    else if (moved > 0 && this.atEnd()) this.follow(true);
  }

  private loadIfNear() {
    if (this.box.scrollTop < LOAD_WITHIN_PX) this.props.onNearTop();
    if (this.below() < LOAD_WITHIN_PX) this.props.onNearBottom();
  }

  private settle() {
    if (!this.viewport.current) return;
    if (this.following) this.moveTo(this.box.scrollHeight - this.box.clientHeight);
    else if (this.props.holdsEnd && this.below() <= 1) this.follow(true);
    this.loadIfNear();
  }

  private readonly onScroll = () => {
    this.noticeScroll();
    this.loadIfNear();
  };

  // What is unfolded opens downwards from where it was clicked, even at the end.
  private readonly onClick = ({ target }: MouseEvent) => {
    if (target instanceof Element && target.closest("[aria-expanded=false]")) this.follow(false);
  };

  render() {
    return (
      // biome-ignore lint/a11y/useKeyWithClickEvents: it only overhears its buttons, which keys click too
      <section
        ref={this.viewport}
        className="transcript"
        aria-label="Transcript"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: WebKit scrolls by keyboard only what has the focus
        tabIndex={0}
        data-testid="transcript"
        onScroll={this.onScroll}
        onClick={this.onClick}
      >
        <div className="transcript-column">{this.props.children}</div>
      </section>
    );
  }
}
