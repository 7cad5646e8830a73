# Gymnasium's FrozenLake-v1: reach the goal, avoid the holes.
name: frozen_lake
_target_: mcexp.envs.lake.frozen_lake
map: 4x4 # 4x4, 8x8, or your own rows of S, F, H and G: [SFF,FHF,FFG]
slippery: true # a move goes astray, to either side, two times in three
gamma: 0.99
max_steps: 100
