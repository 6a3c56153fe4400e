"""`patches edit` and `patches commit`: from changes in a scratch copy to a patch."""
