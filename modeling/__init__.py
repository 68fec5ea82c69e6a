"""Private: everything a checkpoint carries as remote code.

These files are copied into checkpoints, so the package stays flat, imports its siblings by name with
one leading dot, and uses only the standard library, torch, tokenizers and transformers.
"""
