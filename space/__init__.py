"""The demo: a Gradio app with a module for each tab."""
