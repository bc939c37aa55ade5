import { handleForms } from "./forms.js";
import { followChanges } from "./live.js";
import { handleReviews } from "./review.js";

handleForms();
followChanges();
handleReviews();
