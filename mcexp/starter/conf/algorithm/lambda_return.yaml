name: lambda_return
_target_: lambda_return.lambda_return # file.function
goal: control # or prediction
visit: first
lam: 0.9
