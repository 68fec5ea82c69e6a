"""What a Space runs. It lies at the top of the staged folder, beside a copy of the package."""

from numeracy.space.demo import start

if __name__ == "__main__":
    # Without a host or a port, Gradio takes the Space's from the environment, and else listens on loopback.
    running, address = start()
    print(f"The demo is at {address}", flush=True)
    running.block_thread()
