"""The methods: pure functions over arrays. Users are numbered from 0 in the order of their ids."""
