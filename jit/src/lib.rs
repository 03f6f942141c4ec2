//! Typed bytecode to machine code.
