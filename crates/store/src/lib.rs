//! The state table and work queue that the search threads of Kindred share.
