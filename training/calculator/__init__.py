"""What training the calculator needs: programs for its rows, and calibration."""
