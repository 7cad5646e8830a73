# One trial of a stored run: the policy that it learned, or the policy that it evaluated.
name: run
_target_: mcexp.policies.stored.from_run
run_id: ??? # from `mcexp runs`; the first few digits will do
trial: 0
t: 0 # of a policy that is indexed by time: whose step's table to follow throughout
