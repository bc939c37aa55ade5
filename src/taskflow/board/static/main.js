import { handleForms } from "./forms.js";
import { followChanges } from "./live.js";
import { setUpReview } from "./review.js";

handleForms();
followChanges();
if (document.getElementById("review")) setUpReview();
