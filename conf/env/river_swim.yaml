# RiverSwim: the large reward lies against the current. Only the cap ends an episode.
name: river_swim
_target_: mcexp.envs.river_swim.river_swim
version: tabula_rl # or osband, or strehl_littman
size: 6 # states
gamma: 1.0
max_steps: 20
