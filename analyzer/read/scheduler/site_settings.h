#pragma once

namespace inquest {

// A task prolog gives inquest.conf to jobs, and leaves login shells as they are. This sets those of its
// variables that bear on reading cases, unless they are set already. Call it before there are threads.
void apply_site_settings();

}  // namespace inquest
