package catalog

const recordJournal = 1
