import { handleDrafts } from "./drafts.js";
import { handleForms } from "./forms.js";
import { followChanges } from "./live.js";
import { handleReviews } from "./review.js";
import { handleSearch } from "./search.js";

handleDrafts();
handleForms();
handleSearch();
followChanges();
handleReviews();
