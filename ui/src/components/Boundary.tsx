import { Component, type ReactNode } from "react";
import { asError } from "../api/client";
import { Loaded } from "./Loaded";

type Props = { fallback?: ReactNode; children: ReactNode };

/** Keeps a failure to draw one part from blanking the window. */
export class Boundary extends Component<Props, { error: Error | null }> {
  state = { error: null };

  static getDerivedStateFromError(error: unknown) {
    return { error: asError(error) };
  }

  render() {
    const { error } = this.state;
    if (!error) return this.props.children;
    const result = { data: undefined, error, refetch: () => this.setState({ error: null }) };
    return this.props.fallback ?? <Loaded result={result}>{() => null}</Loaded>;
  }
}
