def main():
    from geneo_service.web.server import serve
    from geneo_service.settings import Settings

    serve(Settings())
