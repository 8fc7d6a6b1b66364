import * as v from "valibot";

/** A schema that is built on first use. Every command loads the modules of the bus, and needs few of their schemas. */
export function lazySchema<S extends v.GenericSchema>(build: () => S): v.LazySchema<S> {
  let built: S | undefined;
  return v.lazy(() => (built ??= build()));
}
