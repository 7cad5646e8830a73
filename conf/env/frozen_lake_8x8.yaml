# Gymnasium's FrozenLake8x8-v1.
name: frozen_lake_8x8
_target_: mcexp.envs.lake.frozen_lake
map: 8x8 # 4x4, 8x8, or your own rows of S, F, H and G: [SFF,FHF,FFG]
slippery: true # a move goes astray, to either side, two times in three
gamma: 0.99
max_steps: 200
