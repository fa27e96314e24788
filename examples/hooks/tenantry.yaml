name: hooks
