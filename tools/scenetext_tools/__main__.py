from scenetext_tools.main import main

main()
