#pragma once

#include <QDialog>

class QTextBrowser;

namespace moduscope {

/// Shows README.md and docs/, which are compiled in.
class ManualWindow : public QDialog {
    Q_OBJECT
public:
    /// The list of all pages.
    static constexpr const char* contents = "README.md#manual";

    explicit ManualWindow(QWidget* parent);

    /// Comes to the front with a page such as "docs/reference/panels.md#check".
    void showPage(const QString& page);

private:
    QTextBrowser* m_browser;
};

} // namespace moduscope
