"""`recloop sensitivity`: which of a study's findings survive other assumptions."""
