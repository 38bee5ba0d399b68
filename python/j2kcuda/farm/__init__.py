"""Spreads `j2kcuda transcode` over the GPUs of a Ray cluster. Run it as `python -m j2kcuda.farm`."""
