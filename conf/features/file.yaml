# A .npy or .npz array [state, feature], or a table with a state column and a column for each feature.
name: file
_target_: mcexp.features.file.from_file
path: ???
