"""Studies: arms, sweeps and replications, run into a result folder with statistics and a report."""
