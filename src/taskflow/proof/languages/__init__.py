"""What the proof needs to know of Python, JavaScript, TypeScript, Go and Rust."""
