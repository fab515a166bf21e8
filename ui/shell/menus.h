#pragma once

namespace headroom {

class MainWindow;

// Gives the window its menu bar and its tool bar, in place of any that it has.
void buildMenus(MainWindow& window);

} // namespace headroom
